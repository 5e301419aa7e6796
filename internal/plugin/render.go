package plugin

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/render"
	"github.com/heliostat/heliostat/internal/validate"
)

func (a *app) readManifests(path string) ([]manifest.Document, error) {
	file, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	documents, err := manifest.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return documents, nil
}

func (a *app) renderCommand() *cobra.Command {
	var paths []string
	formats := genericclioptions.NewPrintFlags("").WithDefaultOutput("yaml")
	command := &cobra.Command{Use: "render -f FILE", Short: "Check manifests offline, and print the objects that they become", Args: cobra.NoArgs,
		Long: "Check manifests with the operator's own validator, and print the objects that they become.\nEach group is shown by one pod, and Secrets are left out."}
	settings := settingsFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		cfg, err := settings()
		if err != nil {
			return err
		}
		printer, err := formats.ToPrinter()
		if err != nil {
			return err
		}
		objects, err := a.renderFiles(paths, cfg)
		if err != nil {
			return err
		}
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
		for _, object := range objects {
			kind, _, _ := a.scheme.ObjectKinds(object)
			object.GetObjectKind().SetGroupVersionKind(kind[0])
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			if delete(fields, "status"); err != nil {
				return err
			}
			list.Items = append(list.Items, unstructured.Unstructured{Object: fields})
		}
		if format := *formats.OutputFormat; format != "yaml" && format != "name" {
			return printer.PrintObj(list, a.Out)
		}
		return list.EachListItem(func(item runtime.Object) error { return printer.PrintObj(item, a.Out) })
	}
	formats.AddFlags(command)
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil, "A YAML or JSON file, or - for standard input. It can be repeated.")
	_ = command.MarkFlagRequired("filename")
	return command
}

// renderFiles tells of every fault in every file, and then fails if there was one.
func (a *app) renderFiles(paths []string, cfg *config.Config) (objects []client.Object, err error) {
	found := false
	for _, path := range paths {
		documents, unreadable := a.readManifests(path)
		if unreadable != nil {
			return nil, unreadable
		}
		for _, d := range documents {
			verdict := validate.Verdict{Faults: d.Faults}
			if found = found || d.Object != nil || len(d.Faults) > 0; d.Object != nil {
				d.Object.SetNamespace(a.namespace(d.Object.GetNamespace()))
				verdict = validate.Object(d.Object, cfg)
			}
			for _, warning := range verdict.Warnings {
				a.say("Warning: %s: %s %s: %s", path, d.Kind, d.Name, validate.Findings{warning})
			}
			for _, fault := range verdict.Faults {
				a.say("error: %s: %s %s: %s", path, d.Kind, d.Name, validate.Findings{fault})
				err = exitCode(1)
			}
			if err == nil && d.Object != nil {
				objects = append(objects, render.Objects(d.Object, cfg)...)
			}
		}
	}
	if !found {
		return nil, fmt.Errorf("there is no RayCluster, RayJob, RayService or RayCronJob in %v", paths)
	}
	return objects, err
}
