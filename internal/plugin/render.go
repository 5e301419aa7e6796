package plugin

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/render"
	"github.com/heliostat/heliostat/internal/validate"
)

func (a *app) renderCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "render -f FILE",
		Short: "Check manifests offline, and print the objects that they become",
		Long: "Check manifests against the CRDs and the operator's own validator, and print the objects that they become.\n" +
			"Each group is shown by one pod, and Secrets are left out.",
		Args: cobra.NoArgs,
	}
	loadSettings := settingsFlag(command)
	formats := genericclioptions.NewPrintFlags("").WithDefaultOutput("yaml")
	formats.AddFlags(command)
	paths := command.Flags().StringArrayP("filename", "f", nil, "A YAML or JSON file, or - for standard input. It can be repeated.")
	_ = command.MarkFlagRequired("filename")

	command.RunE = func(*cobra.Command, []string) error {
		settings, err := loadSettings()
		if err != nil {
			return err
		}
		printer, err := formats.ToPrinter()
		if err != nil {
			return err
		}

		objects, err := a.renderFiles(*paths, settings)
		if err != nil {
			return err
		}
		list, err := a.listOf(objects)
		if err != nil {
			return err
		}

		oneByOne := *formats.OutputFormat == "yaml" || *formats.OutputFormat == "name"
		if oneByOne {
			return list.EachListItem(func(item runtime.Object) error { return printer.PrintObj(item, a.Out) })
		}
		return printer.PrintObj(list, a.Out)
	}
	return command
}

// renderFiles prints every fault in every file, and then fails if there was one.
func (a *app) renderFiles(paths []string, settings *config.Config) ([]client.Object, error) {
	var objects []client.Object
	var anyFound, anyFault bool

	for _, path := range paths {
		documents, err := a.readManifests(path)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if document.Object == nil && len(document.Faults) == 0 {
				continue // the document is of another kind
			}
			anyFound = true

			if document.Object != nil {
				document.Object.SetNamespace(a.namespaceFor(document.Object.GetNamespace()))
			}
			faults, err := a.reviewDocument(path, document, settings)
			if err != nil {
				return nil, err
			}
			anyFault = anyFault || faults > 0
			if !anyFault {
				objects = append(objects, a.renderDocument(document, settings)...)
			}
		}
	}

	switch {
	case !anyFound:
		return nil, fmt.Errorf("there is no RayCluster, RayJob, RayService, RayCronJob or RayClusterPool in %v", paths)
	case anyFault:
		return nil, exitFailed
	}
	return objects, nil
}

func (a *app) renderDocument(document manifest.Document, settings *config.Config) []client.Object {
	objects := render.Objects(document.Object, settings)
	if len(objects) == 0 {
		a.say("%s %s is valid. What it becomes depends on the cluster that it runs on.", document.Kind, document.Name)
	}
	return objects
}

// reviewDocument prints a document's warnings and faults, and counts the faults.
func (a *app) reviewDocument(path string, document manifest.Document, settings *config.Config) (int, error) {
	where := fmt.Sprintf("%s: %s %s", path, document.Kind, document.Name)
	faults := document.Faults
	if document.Object != nil {
		validation, err := a.judge(document.Object, document.Fields, settings)
		if err != nil {
			return 0, err
		}
		faults = validation.Faults
		for _, warning := range validation.Warnings {
			a.say("Warning: %s: %s", where, validate.Findings{warning})
		}
		a.warnOfLastingCluster(where, document)
	}

	for _, fault := range faults {
		a.say("error: %s: %s", where, validate.Findings{fault})
	}
	return len(faults), nil
}

// warnOfLastingCluster is not the validator's, which would put a SpecWarning on jobs that have long been so.
func (a *app) warnOfLastingCluster(where string, document manifest.Document) {
	job, isJob := document.Object.(*rayv1.RayJob)
	if isJob && staysForEver(&job.Spec) && !saysToKeepCluster(document) {
		a.say("Warning: %s: spec.shutdownAfterJobFinishes: is not set, so the job's cluster stays until the job "+
			"is deleted: set it to true, or to false if you want the cluster to stay", where)
	}
}

// listOf makes a List of objects as a user would write them: with their kinds, and without status.
func (a *app) listOf(objects []client.Object) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	for _, object := range objects {
		objectKinds, _, err := a.scheme.ObjectKinds(object)
		if err != nil {
			return nil, err
		}
		object.GetObjectKind().SetGroupVersionKind(objectKinds[0])

		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, err
		}
		delete(fields, "status")
		list.Items = append(list.Items, unstructured.Unstructured{Object: fields})
	}
	return list, nil
}
