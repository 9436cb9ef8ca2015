package admin

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A User is the limits that hold for a user, with those of model.AnyUser filled in, and how their jobs are doing.
type User struct {
	model.User
	// Declared is false for a user that has no spec of their own.
	Declared bool `json:"declared"`
	// Status is nil for model.AnyUser.
	Status *model.UserStatus `json:"status,omitempty"`
	// Error says why the stored spec cannot be used.
	Error string `json:"error,omitempty"`
}

// Users lists the users that are declared or have jobs that have not ended, or any one by name. It needs no leader.
func (c *Client) Users(name string) List[User] {
	excerpt := c.readForQueues
	if name != "" {
		excerpt = func(ctx context.Context) ([]mirror.Record, error) { return c.readForUser(ctx, name) }
	}
	all := planned(c, excerpt, func(p *scheduling.Planner, found []mirror.Record) []User { return c.users(p, found, name) })
	return all.Where(func(u User) bool { return name == "" || u.Name == name })
}

func (c *Client) users(p *scheduling.Planner, found []mirror.Record, also string) []User {
	byName := map[string]User{}
	if also != "" && also != model.AnyUser {
		byName[also] = User{Status: &model.UserStatus{Name: also}}
	}
	for _, r := range found {
		if key := c.keys.Parse(r.Key); key.Kind == records.UserSpec {
			spec, err := records.DecodeUser(key, r.Value)
			if byName[key.Name] = (User{User: spec, Declared: true}); err != nil {
				byName[key.Name] = User{Declared: true, Error: err.Error()}
			}
		}
	}
	for _, status := range p.Users(time.Now()) {
		u := byName[status.Name]
		u.Status = &status
		byName[status.Name] = u
	}
	users, fallback := []User{}, byName[model.AnyUser].User
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		u := byName[name]
		u.User = u.Or(&fallback)
		u.Name = name
		users = append(users, u)
	}
	return users
}
