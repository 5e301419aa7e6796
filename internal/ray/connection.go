package ray

import (
	"context"
	"net"
	"sync"
)

// Connection is a connection to a pod that tells when it has ended. While it is idle, Go's transport reads from it,
// and closes it as soon as the pod does.
type Connection struct {
	net.Conn
	ended chan struct{}
	once  sync.Once
}

// Ended is closed when the connection is.
func (c *Connection) Ended() <-chan struct{} { return c.ended }

// Close may be called more than once.
func (c *Connection) Close() error {
	c.once.Do(func() { close(c.ended) })
	return c.Conn.Close()
}

// Dial opens a connection, as an http.Transport needs it to.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// Watched makes each connection that dial opens a Connection.
func Watched(dial Dial) Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &Connection{Conn: conn, ended: make(chan struct{})}, nil
	}
}
