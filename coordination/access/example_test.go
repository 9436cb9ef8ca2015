package access_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/coordinator/coordinator/coordination/access"
	"github.com/coordinator/coordinator/coordination/internal/example"
)

func Example() {
	ctx, cluster, stop := example.Connect()
	defer stop()
	logins := access.Logins{Passwords: example.Must(os.MkdirTemp("", "passwords"))}
	defer os.RemoveAll(logins.Passwords)

	accounts := example.Must(access.Open(ctx, cluster.Etcd(), cluster.Prefix()))
	for _, change := range example.Must(accounts.SetUp(ctx, logins, access.Account{Name: "w1", Role: access.Worker})) {
		fmt.Println(change.Role, change.Name, "has its password in the file", filepath.Base(change.PasswordFile))
	}
	_, err := accounts.Secure(ctx, logins, false)
	fmt.Println(err != nil, accounts.Enabled()) // w2 has no account, and would be locked out
	// Output:
	// worker w1 has its password in the file w1
	// true false
}
