package connect

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// Zap returns a logger for etcd that writes to log. What etcd calls information is detail to us,
// and so are its warnings and errors whenever heeded says no.
func Zap(log hclog.Logger, heeded func() bool) *zap.Logger { return zap.New(core{log, heeded}) }

// ClientLogger is Zap for etcd's client. That warns of each attempt that fails, and its callers report what matters of those.
func ClientLogger(log hclog.Logger) *zap.Logger {
	return Zap(cmp.Or(log, hclog.NewNullLogger()).Named("etcd-client"), func() bool { return false })
}

type core struct {
	log    hclog.Logger
	heeded func() bool
}

func (c core) level(level zapcore.Level) hclog.Level {
	switch {
	case level > zapcore.ErrorLevel:
		return hclog.Error // the process is about to end
	case level < zapcore.InfoLevel:
		return hclog.Trace
	case level == zapcore.InfoLevel || !c.heeded():
		return hclog.Debug
	case level == zapcore.WarnLevel:
		return hclog.Warn
	default:
		return hclog.Error
	}
}

func (c core) Enabled(level zapcore.Level) bool {
	threshold := c.log.GetLevel()
	return threshold != hclog.NoLevel && c.level(level) >= threshold
}

func (c core) With(fields []zapcore.Field) zapcore.Core {
	return core{c.log.With(pairs(fields)...), c.heeded}
}

func (c core) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

func (c core) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	if slices.ContainsFunc(fields, isMissingAccount) {
		entry.Level = zapcore.InfoLevel
	}
	c.log.Log(c.level(entry.Level), entry.Message, pairs(fields)...)
	return nil
}

// isMissingAccount tells the answer that 'coordctl roles' gets for each account before it makes it.
func isMissingAccount(field zapcore.Field) bool {
	err, isError := field.Interface.(error)
	return isError && (err.Error() == "auth: user not found" || err.Error() == "auth: role not found")
}

func (core) Sync() error { return nil }

// etcd logs the secret part of a token when the login is slow to apply.
var loginToken = regexp.MustCompile(`simple_token:\w+`)

func pairs(fields []zapcore.Field) (pairs []any) {
	encoder := zapcore.NewMapObjectEncoder()
	for _, field := range fields {
		field.AddTo(encoder)
	}
	for _, key := range slices.Sorted(maps.Keys(encoder.Fields)) {
		value := encoder.Fields[key]
		if text, isText := value.(string); isText {
			value = loginToken.ReplaceAllString(text, "simple_token:hidden")
		}
		pairs = append(pairs, key, value)
	}
	return pairs
}
