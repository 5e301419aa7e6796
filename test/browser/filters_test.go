//go:build browser

package browser

import (
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestFiltersLastThroughBackReloadAndALink(t *testing.T) {
	c := newConsole(t)
	bobs := fixture.Annotate(rayv1.AnnotationOwner, "bob")
	c.put(fixture.Cluster(fixture.Named("train-ready"), isReady, bobs))
	c.put(fixture.Cluster(fixture.Named("train-new"), bobs))
	c.put(fixture.Cluster(fixture.Named("train-nobodys"), isReady))
	c.put(fixture.Cluster(fixture.Named("serve"), isReady, bobs))
	isFiltered := func(tab *Tab) {
		t.Helper()
		tab.Lists(listedNames, "train-ready")
		tab.Holds("#search", "train")
		tab.Holds("#state", "ok")
		tab.Holds("#owner", "user:bob")
	}

	tab := c.open("#/rayclusters")
	tab.Fill("#search", "train")
	tab.Choose("state", "Healthy")
	tab.Choose("owner", "bob")
	isFiltered(tab)
	tab.Screenshot("list-filtered")

	tab.Press("train-ready", "tbody")
	tab.Shows("Summary", "main")
	tab.Back()
	isFiltered(tab)
	tab.Reload()
	isFiltered(tab)

	link := tab.Address()
	assert.Contains(t, link, "namespace="+c.Namespace)
	colleague := tab.NewTab()
	colleague.Open(link)
	colleague.SignIn(c.user("carol"))
	isFiltered(colleague)

	colleague.Fill("#search", "no-such")
	colleague.Shows("Nothing matches", "main")
	colleague.Screenshot("list-no-match")
	colleague.Press("Clear the filters", "main")
	colleague.Lists(listedNames, "train-ready", "train-new", "train-nobodys", "serve")
	assert.NotContains(t, colleague.Address(), "search")
}

func TestBackReturnsToAListsOwnNamespace(t *testing.T) {
	c := newConsole(t)
	tab := c.open("#/rayclusters")
	tab.Holds("#namespace", c.Namespace)

	tab.Press("Jobs", "nav")
	tab.Shows("No jobs here", "main")
	tab.Fill("#namespace", "other"+Enter)
	tab.Shows("in namespace other", "main")
	tab.Back()
	tab.Shows("Clusters", "h1")
	tab.Holds("#namespace", c.Namespace)
}

func TestAMistypedAddressStillShowsAList(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster())

	tab := c.open("#/rayclusters?status=nonsense&owner=nonsense&search=&%zz")
	tab.Lists(listedNames, "c")
	tab.Holds("#state", "")
	tab.Holds("#owner", "")
}
