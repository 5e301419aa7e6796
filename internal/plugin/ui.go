package plugin

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/heliostat/heliostat/internal/apiserver"
)

func (a *app) uiCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve the web console on this machine, with your own rights",
		Args:  cobra.NoArgs,
	}
	port := command.Flags().Uint16("port", 0, "The local port. The default is any free one.")
	command.RunE = a.connected(func(ctx context.Context, _ []string) error { return a.serveConsole(ctx, *port) })
	return command
}

func (a *app) serveConsole(ctx context.Context, port uint16) error {
	// The console can turn to another namespace, so a lack of rights in this one is no reason to stop.
	var needs []need
	for _, kind := range rayKinds {
		needs = append(needs, onKind("list", kind))
	}
	if err := a.require(ctx, a.namespace(), needs...); err != nil {
		a.say("Warning: %v", err)
	}

	listener, err := net.Listen("tcp", fmt.Sprintf("%s:%d", loopback, port))
	if err != nil {
		return fmt.Errorf("--port: %w: choose another, or leave it out", err)
	}
	defer listener.Close()

	address := listener.Addr().String()
	secret := rand.Text()
	callers, err := apiserver.OneUser(a.connection, address, secret)
	if err != nil {
		return err
	}
	handler, err := apiserver.New(apiserver.Options{
		Kubernetes:   a.connection,
		Callers:      callers,
		Namespace:    a.namespace(),
		SecretInLink: true,
	})
	if err != nil {
		return err
	}

	// The browser is not opened, since the secret would then be on its command line.
	a.print("Open http://%s/#token=%s", address, secret)
	a.say("That link acts with your rights until you press Ctrl-C.")
	return apiserver.Serve(ctx, listener, handler)
}
