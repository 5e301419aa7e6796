package surface

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
)

func parseTree(t *testing.T, directory string) []*ast.File {
	var files []*ast.File
	for path, text := range readTree(t, directory, ".go") {
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
		require.NoError(t, err)
		files = append(files, file)
	}
	return files
}

// stringLiterals gives every string that is written in the Go code under a directory.
func stringLiterals(t *testing.T, directory string) names {
	found := names{}
	for _, file := range parseTree(t, directory) {
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				found.Insert(text)
			}
		}
	}
	return found
}

var metricName = regexp.MustCompile(`^(kuberay|heliostat)(_[a-z]+){2,}$`)

func metricNames(t *testing.T) names {
	found := names{}
	for text := range stringLiterals(t, "internal") {
		if metricName.MatchString(text) {
			found.Insert(text)
		}
	}
	return found
}

func goNames(t *testing.T) names {
	found := names{}
	for _, file := range parseTree(t, "api/v1") {
		for _, declaration := range file.Decls {
			switch declaration := declaration.(type) {
			case *ast.FuncDecl:
				addFunction(found, declaration)
			case *ast.GenDecl:
				addDeclaration(found, declaration)
			}
		}
	}
	return found
}

func addFunction(found names, function *ast.FuncDecl) {
	receiver := typesOf(function.Recv)
	ofHiddenType := receiver != "" && !ast.IsExported(strings.TrimPrefix(receiver, "*"))
	if !function.Name.IsExported() || ofHiddenType {
		return
	}

	name := function.Name.Name
	if receiver != "" {
		name = "(" + receiver + ")." + name
	}
	found.Insert("func " + name + "(" + typesOf(function.Type.Params) + ") (" + typesOf(function.Type.Results) + ")")
}

// typesOf leaves out the parameters' names, which no caller depends on.
func typesOf(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var all []string
	for _, field := range list.List {
		for range max(len(field.Names), 1) {
			all = append(all, types.ExprString(field.Type))
		}
	}
	return strings.Join(all, ", ")
}

func addDeclaration(found names, declaration *ast.GenDecl) {
	for _, spec := range declaration.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			addType(found, spec)
		case *ast.ValueSpec:
			addValues(found, declaration.Tok, spec)
		}
	}
}

func addValues(found names, keyword token.Token, spec *ast.ValueSpec) {
	for i, name := range spec.Names {
		if !name.IsExported() {
			continue
		}
		line := keyword.String() + " " + name.Name
		if spec.Type != nil {
			line += " " + types.ExprString(spec.Type)
		}
		if keyword == token.CONST && i < len(spec.Values) {
			line += " = " + types.ExprString(spec.Values[i])
		}
		found.Insert(line)
	}
}

func addType(found names, spec *ast.TypeSpec) {
	if !spec.Name.IsExported() {
		return
	}
	structure, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		found.Insert("type " + spec.Name.Name + " " + types.ExprString(spec.Type))
		return
	}

	found.Insert("type " + spec.Name.Name + " struct")
	for _, field := range structure.Fields.List {
		fieldType := types.ExprString(field.Type)
		if len(field.Names) == 0 {
			found.Insert("field " + spec.Name.Name + " embeds " + fieldType)
		}
		for _, name := range field.Names {
			if name.IsExported() {
				found.Insert("field " + spec.Name.Name + "." + name.Name + " " + fieldType + jsonNameOf(field))
			}
		}
	}
}

func jsonNameOf(field *ast.Field) string {
	if field.Tag == nil {
		return ""
	}
	tag, _ := strconv.Unquote(field.Tag.Value)
	name, _, _ := strings.Cut(reflect.StructTag(tag).Get("json"), ",")
	return " json:" + name
}

func pythonNames(t *testing.T) names {
	const packages = "clients/python/src"
	readTree(t, packages, ".py")
	readTree(t, "test/surface", ".py")
	install := exec.Command(root+"/hack/toolset.sh", "python")
	install.Stderr = t.Output()
	tools, err := install.Output()
	require.NoError(t, err)

	python := filepath.Join(strings.TrimSpace(string(tools)), "python")
	list := exec.Command(python, "-B", "python_names.py", filepath.Join(root, packages))
	list.Stderr = t.Output()
	out, err := list.Output()
	require.NoError(t, err)

	// A name that a module imports can still be used from it, but that makes no new promise.
	released, found := readList(t, "python"), sets.New[string]()
	for line := range strings.Lines(string(out)) {
		name, imported := strings.CutPrefix(strings.TrimSpace(line), "imported ")
		if !imported || released.Has(name) {
			found.Insert(name)
		}
	}
	return found
}
