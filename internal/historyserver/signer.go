package historyserver

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// signer makes and checks the text of tickets: SECRET.EXPIRY.SIGNATURE, where SECRET names the Secret that it is for.
// Its key is only in memory, so it cannot be stolen from storage, and a restart voids every ticket.
type signer struct{ key []byte }

func newSigner() signer { return signer{key: []byte(rand.Text() + rand.Text())} }

func (s signer) sign(namespace, secret string, expires time.Time) string {
	claim := fmt.Sprintf("%s.%d", secret, expires.Unix())
	signature := hmac.New(sha256.New, s.key)
	_, _ = fmt.Fprintf(signature, "%q%q", namespace, claim)
	return fmt.Sprintf("%s.%x", claim, signature.Sum(nil))
}

// verify gives the Secret that a ticket is for. It reports whether the ticket is good in a namespace at a time.
func (s signer) verify(ticket, namespace string, at time.Time) (secret string, isGood bool) {
	secret, rest, _ := strings.Cut(ticket, ".")
	expiry, _, _ := strings.Cut(rest, ".")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	if err != nil {
		return "", false
	}

	expires := time.Unix(seconds, 0)
	isGenuine := hmac.Equal([]byte(ticket), []byte(s.sign(namespace, secret, expires)))
	return secret, isGenuine && at.Before(expires)
}
