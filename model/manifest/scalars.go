package manifest

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/model"
)

// scalar passes a value on as it was typed, so that 1 and yes are text where text is wanted.
func scalar(parse func(typed string) error) field {
	return field{read: func(v value) error {
		if v.node.Kind != yaml.ScalarNode {
			return v.fail(errors.New("must be a single value, not a list or mapping"))
		}
		if err := parse(v.node.Value); err != nil {
			return v.fail(err)
		}
		return nil
	}}
}

func text[T ~string](into *T) field {
	return scalar(func(typed string) error {
		*into = T(typed)
		return nil
	}).shaped(textShape[T])
}

func encoded(into encoding.TextUnmarshaler) field {
	return scalar(func(typed string) error { return into.UnmarshalText([]byte(typed)) })
}

func amount(into *model.Amount) field { return encoded(into).shaped(amountShape) }

func whole[T int | int64](into *T, least, most T) field {
	return scalar(func(typed string) error {
		n, err := strconv.ParseFloat(typed, 64)
		if err != nil || n != math.Trunc(n) || n < float64(least) || n > float64(most) {
			return fmt.Errorf("must be a whole number from %d to %d, not %.32q", least, most, typed)
		}
		if thousandsOrFraction.MatchString(typed) {
			return fmt.Errorf("%q could mean %v or %v; write it without the dot", typed, n, n*1000)
		}
		*into = T(n)
		return nil
	}).shaped(func() *schema {
		return &schema{Type: types{"integer"}, Minimum: new(int64(least)), Maximum: new(int64(most))}
	})
}

var thousandsOrFraction = regexp.MustCompile(`^[1-9]\d{0,2}\.000$`)

func count(into *int) field { return whole(into, 0, math.MaxInt32) }

func duration(into *model.Duration) field { return encoded(into).shaped(durationShape) }

func boolean(into *bool) field {
	return scalar(func(typed string) error {
		switch strings.ToLower(typed) {
		case "true", "yes", "on":
			*into = true
		case "false", "no", "off":
			*into = false
		default:
			return fmt.Errorf("must be true or false, not %.32q", typed)
		}
		return nil
	}).shaped(booleanShape)
}

func number(into *float64) field {
	return scalar(func(typed string) (err error) {
		*into, err = parseNumber(typed)
		return err
	}).shaped(numberShape)
}

func parseNumber(typed string) (float64, error) {
	n, err := strconv.ParseFloat(typed, 64)
	if err != nil {
		return 0, fmt.Errorf("must be a number such as 2 or 0.5, not %.32q", typed)
	}
	return n, nil
}

// ParseLoad reads a partition's load.
func ParseLoad(typed string) (float64, error) {
	n, err := parseNumber(typed)
	return cmp.Or(n, model.IdleLoad), cmp.Or(err, model.ValidateLoad(n))
}

func load(into *float64) field {
	return scalar(func(typed string) (err error) {
		*into, err = ParseLoad(typed)
		return err
	}).shaped(numberShape)
}

// nonZero refuses a 0 that the model would take for the default, and says what to do instead.
func nonZero[T int | int64 | float64 | model.Duration](into *T, of func(*T) field, instead string) field {
	return field{read: func(v value) error {
		err := of(into).read(v)
		if err == nil && *into == 0 {
			return v.fail(errors.New("must be above 0; " + instead))
		}
		return err
	}, shape: func() *schema { return aboveZero(of(into).shape()) }}
}
