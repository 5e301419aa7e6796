package fence

import (
	"context"
	"net"
)

// DialFunc opens a connection.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Dial gives connections that send nothing once the fence has closed. That stops the writes which had passed the
// transport's check when the process froze, and were still waiting for a connection or for their turn on one.
func (f *Fence) Dial(dial DialFunc) DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return socket{Conn: connection, fence: f}, nil
	}
}

type socket struct {
	net.Conn
	fence *Fence
}

func (s socket) Write(data []byte) (int, error) {
	if err := s.fence.Err(); err != nil {
		// The reset of a cancelled HTTP/2 request cannot be sent either, so only this tells the server to give it up.
		_ = s.Close()
		return 0, err
	}
	return s.Conn.Write(data)
}
