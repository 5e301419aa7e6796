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
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
)

// parseTree gives the Go files under a directory, by path.
func parseTree(t *testing.T, directory string) map[string]*ast.File {
	files := map[string]*ast.File{}
	for path, text := range readTree(t, directory, ".go") {
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
		require.NoError(t, err)
		files[path] = file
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

// goNames finds what the package in a directory exports.
func goNames(directory string) func(*testing.T) names {
	return func(t *testing.T) names {
		found := names{}
		for _, file := range parseTree(t, directory) {
			found = found.Union(exportsOf(file))
		}
		return found
	}
}

// goClientNames puts each name after the directory of its package.
func goClientNames(t *testing.T) names {
	const top = "pkg/client"
	found := names{}
	for path, file := range parseTree(t, top) {
		directory, err := filepath.Rel(filepath.Join(root, top), filepath.Dir(path))
		require.NoError(t, err)
		if slices.Contains(strings.Split(directory, "/"), "internal") {
			continue
		}

		replaceImportAliases(file)
		for name := range exportsOf(file) {
			found.Insert(directory + ": " + name)
		}
	}
	return found
}

// replaceImportAliases names each package by the end of its path. The generators' aliases change with their imports.
func replaceImportAliases(file *ast.File) {
	pathEnds := map[string]string{}
	for _, imported := range file.Imports {
		parts := strings.Split(strings.Trim(imported.Path.Value, `"`), "/")
		alias := parts[len(parts)-1]
		if imported.Name != nil {
			alias = imported.Name.Name
		}
		pathEnds[alias] = strings.Join(parts[max(len(parts)-2, 0):], "/")
	}

	for node := range ast.Preorder(file) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		if qualifier, ok := selector.X.(*ast.Ident); ok && pathEnds[qualifier.Name] != "" {
			qualifier.Name = pathEnds[qualifier.Name]
		}
	}
}

func exportsOf(file *ast.File) names {
	found := names{}
	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			addFunction(found, declaration)
		case *ast.GenDecl:
			addDeclaration(found, declaration)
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
	found.Insert("func " + name + signatureOf(function.Type))
}

func signatureOf(function *ast.FuncType) string {
	return "(" + typesOf(function.Params) + ") (" + typesOf(function.Results) + ")"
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
	if methods, ok := spec.Type.(*ast.InterfaceType); ok {
		addInterface(found, spec.Name.Name, methods)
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

// addInterface gives each method a line, so that a new kind can add one.
func addInterface(found names, name string, methods *ast.InterfaceType) {
	found.Insert("type " + name + " interface")
	for _, method := range methods.Methods.List {
		function, isMethod := method.Type.(*ast.FuncType)
		if !isMethod {
			found.Insert("interface " + name + " embeds " + types.ExprString(method.Type))
		} else if method.Names[0].IsExported() {
			found.Insert("method " + name + "." + method.Names[0].Name + signatureOf(function))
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
