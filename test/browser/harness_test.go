//go:build browser

package browser

import (
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiserver"
	"github.com/heliostat/heliostat/test/driver"
)

const patience = 30 * time.Second

// console is a namespace of one test's own, and the servers that show it. Its Driver acts as the administrator.
type console struct {
	*driver.Driver

	// services has the URL of each stand-in that serveService started, by NAMESPACE/NAME.
	services sync.Map
	// interceptors has the handlers that intercept set, by method and path.
	interceptors sync.Map
}

func newConsole(t *testing.T) *console {
	return &console{Driver: driver.New(t, admin, patience, nil)}
}

// open signs in to a team's console as the user alice, and goes to a fragment such as "#/rayjobs".
func (c *console) open(fragment string) *Tab {
	tab := c.browse(c.serveShared() + "/" + fragment)
	tab.SignIn(c.user("alice"))
	return tab
}

// page gives the fragment of an object's page.
func (c *console) page(plural, name string) string {
	return "#/" + plural + "/" + c.Namespace + "/" + name
}

// browse starts a browser at a URL.
func (c *console) browse(url string) *Tab {
	tab := Start(c.T, patience)
	tab.Open(url)
	return tab
}

// serveShared serves the console as the chart does, over HTTP/2, and gives its URL.
func (c *console) serveShared() string {
	callers, err := apiserver.BearerTokens(adminREST)
	require.NoError(c.T, err)

	server := c.newServer()
	server.Config.Handler = c.handler(apiserver.Options{Callers: callers})
	server.EnableHTTP2 = true
	server.StartTLS()
	return server.URL
}

// serveForOneUser serves the console as `kubectl ray ui` does, over HTTP/1.1, and gives the link that it would print.
func (c *console) serveForOneUser(token string) string {
	server := c.newServer()
	secret := rand.Text()
	callers, err := apiserver.OneUser(connectionWith(token), server.Listener.Addr().String(), secret)
	require.NoError(c.T, err)

	server.Config.Handler = c.handler(apiserver.Options{Callers: callers, Namespace: c.Namespace, SecretInLink: true})
	server.Start()
	return server.URL + "/#token=" + secret
}

func (c *console) newServer() *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // Chromium opens spare connections, and drops them
	c.T.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

func (c *console) handler(options apiserver.Options) http.Handler {
	options.Kubernetes = adminREST
	options.Callers = c.withServices(options.Callers)
	handler, err := apiserver.New(options)
	require.NoError(c.T, err)

	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if found, ok := c.interceptors.Load(request.Method + " " + request.URL.Path); ok {
			found.(interceptor)(w, request, handler)
			return
		}
		handler.ServeHTTP(w, request)
	})
}

// interceptor stands between the browser and the server, to delay, count or answer a request.
type interceptor func(w http.ResponseWriter, request *http.Request, server http.Handler)

// intercept takes the browser's requests for a route, such as "GET /console/whoami".
func (c *console) intercept(route string, handle interceptor) {
	c.interceptors.Store(route, handle)
}

// user makes a service account that has a team's user's Role, and gives its token.
func (c *console) user(name string) string {
	manifest, err := os.ReadFile("../../config/user-role.yaml")
	require.NoError(c.T, err)
	var role rbacv1.Role
	require.NoError(c.T, yaml.Unmarshal(manifest, &role))
	return c.userWith(name, role.Rules...)
}

// userWith makes a service account that has some rights in the namespace, and gives its token.
// They must let it list RayClusters, which shows that they are in force.
func (c *console) userWith(name string, rules ...rbacv1.PolicyRule) string {
	account := &corev1.ServiceAccount{ObjectMeta: c.Meta(name)}
	c.Create(account)
	c.Create(&rbacv1.Role{ObjectMeta: c.Meta(name), Rules: rules})
	c.Create(&rbacv1.RoleBinding{
		ObjectMeta: c.Meta(name),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: name}},
	})
	issued := &authenticationv1.TokenRequest{}
	require.NoError(c.T, admin.SubResource("token").Create(c.T.Context(), account, issued))

	asUser, err := driver.NewClient(connectionWith(issued.Status.Token))
	require.NoError(c.T, err)
	c.Eventually(func(t *assert.CollectT) {
		assert.NoError(t, asUser.List(c.T.Context(), &rayv1.RayClusterList{}, client.InNamespace(c.Namespace)))
	})
	return issued.Status.Token
}

func connectionWith(token string) *rest.Config {
	connection := rest.AnonymousClientConfig(adminREST)
	connection.BearerToken = token
	return connection
}

// put creates an object with the status that it has.
func (c *console) put(object client.Object) {
	c.T.Helper()
	created := object.DeepCopyObject().(client.Object)
	c.Create(created)

	object.SetNamespace(c.Namespace)
	object.SetResourceVersion(created.GetResourceVersion())
	require.NoError(c.T, admin.Status().Update(c.T.Context(), object))
}

// setStatus reads an object again, changes its status and writes that back.
func (c *console) setStatus(object client.Object, change func()) {
	c.T.Helper()
	require.NoError(c.T, c.Get(object.GetName(), object))
	change()
	require.NoError(c.T, admin.Status().Update(c.T.Context(), object))
}
