package historypull

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
)

// catalog is an attempt's list of files, which the copies from all its pods write to.
type catalog struct {
	store *historystore.Store
	at    historystore.Attempt

	// saving keeps an older list from being stored after a newer one.
	saving sync.Mutex

	lock       sync.Mutex
	files      map[int]history.File
	lastNumber int
	unsaved    bool
}

func loadCatalog(ctx context.Context, store *historystore.Store, at historystore.Attempt) (*catalog, error) {
	stored, err := historystore.GetList[history.File](ctx, store, at, history.Files)
	c := &catalog{store: store, at: at, files: map[int]history.File{}}
	for _, file := range stored.Items {
		c.files[file.Number] = file
		c.lastNumber = max(c.lastNumber, file.Number)
	}
	return c, err
}

func (c *catalog) nextNumber() int {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.lastNumber++
	return c.lastNumber
}

func (c *catalog) put(file history.File) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.files[file.Number] = file
	c.unsaved = true
}

// replace enters a file in place of the one with a number, if there is one.
func (c *catalog) replace(number int, file history.File) {
	c.lock.Lock()
	defer c.lock.Unlock()
	delete(c.files, number)
	c.files[file.Number] = file
	c.unsaved = true
}

func (c *catalog) all() []history.File {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.sorted()
}

func (c *catalog) sorted() []history.File {
	return slices.SortedFunc(maps.Values(c.files), func(a, b history.File) int { return cmp.Compare(a.Number, b.Number) })
}

// save writes nothing if nothing has changed.
func (c *catalog) save(ctx context.Context) error {
	c.saving.Lock()
	defer c.saving.Unlock()

	files := c.takeUnsaved()
	if files == nil {
		return nil
	}
	err := historystore.PutList(ctx, c.store, c.at, history.Files, history.List[history.File]{Items: files, Total: len(files)})
	if err != nil {
		c.lock.Lock()
		defer c.lock.Unlock()
		c.unsaved = true
	}
	return ofStore(err)
}

func (c *catalog) takeUnsaved() []history.File {
	c.lock.Lock()
	defer c.lock.Unlock()
	if !c.unsaved {
		return nil
	}
	c.unsaved = false
	return c.sorted()
}
