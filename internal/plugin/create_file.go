package plugin

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/heliostat/heliostat/internal/userenv"
	"github.com/heliostat/heliostat/internal/yamlkeys"
)

const maxClusterName = 53

// clusterFile is `create cluster --file`. The flags for what lies outside the shape also work beside it, and win.
type clusterFile struct {
	clusterShape
	userenv.Flags
	IdleTimeout *time.Duration `json:"idle-timeout"`
}

// readFile gives all the file's faults at once. name is the one on the command line, if there is one.
func (c *clusterCreation) readFile(name string) (*clusterFile, error) {
	text, err := c.readText(c.file)
	if err != nil {
		return nil, err
	}
	parsed, err := yamlkeys.Parse(c.file, string(text))
	if err != nil {
		return nil, err
	}

	file := &clusterFile{}
	parsed.Decode(file, checkInFile)
	isValidName := len(file.Name) <= maxClusterName && len(validation.IsDNS1035Label(file.Name)) == 0
	switch {
	case name == "" && file.Name == "":
		parsed.Fault("name", fmt.Sprintf("is missing, so the %[1]s has no name: add it, or give one after `create %[1]s`", c.noun))
	case name == "" && !isValidName:
		const format = "is not a valid name: use at most %d characters of a-z, 0-9 and '-', and start with a letter"
		parsed.Fault("name", fmt.Sprintf(format, maxClusterName))
	}
	if file.IdleTimeout != nil && c.team.flags.Lookup(idleFlag) == nil {
		parsed.Fault(idleFlag, "is not for a pool, whose clusters are meant to be idle: remove it, and give --"+shrinkFlag)
	}

	if file.Workers == nil {
		file.Workers = make([]groupShape, 1) // a file without worker-groups gets the default one
	}
	for i, path := range file.EnvFiles {
		if !filepath.IsAbs(path) {
			file.EnvFiles[i] = filepath.Join(filepath.Dir(c.file), path)
		}
	}
	return file, parsed.Err()
}

// takeFromFile puts the file's settings below the command line's.
func (c *clusterCreation) takeFromFile(file *clusterFile) {
	given := &c.env.given
	// --env would win over a --secret for the same variable.
	file.Env = slices.DeleteFunc(file.Env, func(variable string) bool {
		isSame := func(secret string) bool { return subjectOf(secretFlag, secret) == subjectOf(envFlag, variable) }
		return slices.ContainsFunc(given.Secrets, isSame)
	})
	given.Env = slices.Concat(file.Env, given.Env)
	given.Secrets = slices.Concat(file.Secrets, given.Secrets)
	given.Volumes = slices.Concat(file.Volumes, given.Volumes)

	if len(given.EnvFiles) == 0 {
		given.EnvFiles = file.EnvFiles
	} else {
		given.BelowFiles = slices.Concat(file.Env, file.Secrets)
	}

	if file.IdleTimeout != nil && !c.team.flags.Changed(idleFlag) {
		c.idleTimeout = *file.IdleTimeout
		c.team.flags.Lookup(idleFlag).Changed = true
	}
}
