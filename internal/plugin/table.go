package plugin

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
)

// asTable uses one writer for a whole watch, which keeps its columns in line.
func (g *getter) asTable() showFunc {
	out := printers.GetNewTabWriter(g.Out)
	printer := printers.NewTablePrinter(printers.PrintOptions{Wide: g.wide(), NoHeaders: g.noHeaders})

	return func(objects runtime.Object) error {
		table := &metav1.Table{ColumnDefinitions: g.columnDefinitions()}
		for _, object := range itemsIn(objects) {
			rows := g.tableRows(&object)
			text := fmt.Sprint(rows)
			if g.shown[object.GetUID()] != text {
				g.shown[object.GetUID()] = text
				table.Rows = append(table.Rows, rows...)
			}
		}

		if err := printer.PrintObj(table, out); err != nil {
			return err
		}
		return out.Flush()
	}
}

func itemsIn(objects runtime.Object) []unstructured.Unstructured {
	if list, ok := objects.(*unstructured.UnstructuredList); ok {
		return list.Items
	}
	return []unstructured.Unstructured{*objects.(*unstructured.Unstructured)}
}

// defaultColumns has the owner last, so that the columns of KubeRay's plugin keep their places.
func (l listing) defaultColumns() []string { return slices.Concat(l.columns, []string{"owner"}) }

func (l listing) columnDefinitions() []metav1.TableColumnDefinition {
	var definitions []metav1.TableColumnDefinition
	for _, name := range l.defaultColumns() {
		definitions = append(definitions, metav1.TableColumnDefinition{Name: name})
	}
	// The printer shows a column with a priority only for -o wide.
	for _, name := range l.wideColumns {
		definitions = append(definitions, metav1.TableColumnDefinition{Name: name, Priority: 1})
	}
	return definitions
}

func (g *getter) tableRows(object *unstructured.Unstructured) []metav1.TableRow {
	var rows []metav1.TableRow
	for _, values := range g.rowsOf(object) {
		var cells []any
		for _, column := range slices.Concat(g.defaultColumns(), g.wideColumns) {
			cells = append(cells, cmp.Or(fmt.Sprint(values[column]), "<none>"))
		}
		rows = append(rows, metav1.TableRow{Cells: cells})
	}
	return rows
}
