package plugin

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
)

// copyRequest is one `cp`.
type copyRequest struct {
	*app
	choice podChoice
}

// place is an argument of `cp`.
type place struct {
	// target is empty for a path on this machine.
	target string
	path   string
}

func (a *app) copyCommand() *cobra.Command {
	r := &copyRequest{app: a}
	command := &cobra.Command{
		Use:   "cp SOURCE DESTINATION",
		Short: "Copy a file or a directory to or from the head's Ray container",
		Long: "Copy a file or a directory to or from the head's Ray container. Write the remote side as [TYPE/]NAME:PATH.\n" +
			"If the destination is a directory, or ends with a slash, the source is copied into it. The image needs GNU tar.",
		Example: "  kubectl ray cp data.csv dev:/tmp/\n" +
			"  kubectl ray cp job/train:/tmp/checkpoints .",
		Args: cobra.ExactArgs(2),
		RunE: a.connected(r.run),
	}
	r.choice.bind(command.Flags())
	return command
}

func (r *copyRequest) run(ctx context.Context, args []string) error {
	from := parsePlace(args[0])
	to := parsePlace(args[1])
	if from.isRemote() == to.isRemote() {
		return errors.New("one of SOURCE and DESTINATION must be [TYPE/]NAME:PATH, and the other a path on this machine: " +
			"put ./ before a local name that has a colon")
	}
	if from.path == "" {
		return fmt.Errorf("the source %q has no path: write it as in dev:/tmp/result.csv", args[0])
	}

	container, err := r.findContainer(ctx, from.target+to.target, r.choice)
	if isGone(err) && from.isRemote() && r.choice.container == "" {
		return r.copyFromHistory(ctx, from, to.path, err)
	}
	if err != nil {
		return err
	}
	if from.isRemote() {
		return r.copyFromPod(ctx, container, from.forShell(), to.path)
	}
	return r.copyToPod(ctx, container, from.path, to.forShell())
}

func parsePlace(text string) place {
	before, remotePath, hasColon := strings.Cut(text, ":")
	wanted, err := parseTarget(before)
	namesObject := hasColon && err == nil && len(validation.IsDNS1123Subdomain(wanted.name)) == 0
	if !namesObject || filepath.VolumeName(text) != "" {
		return place{path: text}
	}
	return place{target: before, path: remotePath}
}

func (p place) isRemote() bool { return p.target != "" }

// forShell is a remote path that no program can take for an option.
func (p place) forShell() string {
	if path.IsAbs(p.path) {
		return p.path
	}
	return "./" + p.path
}

// nameOfCopy is what a source is called within a destination directory. Of "dir/." only the contents are copied.
func nameOfCopy(source string) string {
	name := path.Base(source)
	if name == ".." || name == "/" {
		return "."
	}
	return name
}
