package rules

import (
	"fmt"
	"io/fs"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
)

// A CUE package is open: a misspelt name declares a new field, on which nothing depends.

// checkNames finds, in the extra files of a package, a declaration that can have no effect.
func checkNames(name string, extra []*ast.File) error {
	if len(extra) == 0 {
		return nil
	}
	builtIn, err := parseBuiltIn(name)
	if err != nil {
		return err
	}
	known := referencesIn(extra)
	for _, field := range topLevelFields(builtIn) {
		known[labelOf(field)] = true
	}
	for _, field := range topLevelFields(extra) {
		// Hidden fields and definitions are the author's own.
		if label := labelOf(field); label != "" && label[0] != '_' && label[0] != '#' && !known[label] {
			return fmt.Errorf("%s: the package %s has no %q, and no rule refers to that; correct the name, or remove it", field.Pos(), name, label)
		}
	}
	return checkKinds(builtIn, extra)
}

// checkKinds finds a pattern for all objects of a kind, such as objects: Servce: [_]: {}, that no rule makes.
func checkKinds(builtIn, extra []*ast.File) error {
	made := wordsIn(builtIn)
	var constrained []*ast.Field
	for _, field := range topLevelFields(extra) {
		if labelOf(field) != "objects" {
			continue
		}
		for _, kind := range fieldsIn(field.Value) {
			if labelOf(kind) == "" && !isPattern(kind) {
				return nil // A computed kind could be any.
			}
			if hasOnlyPatterns(kind) {
				constrained = append(constrained, kind)
			} else {
				made[labelOf(kind)] = true
			}
		}
	}
	for _, kind := range constrained {
		if label := labelOf(kind); label != "" && !made[label] {
			return fmt.Errorf("%s: no rule makes an object of the kind %q; correct the name, or remove it", kind.Pos(), label)
		}
	}
	return nil
}

func isPattern(field *ast.Field) bool {
	_, isList := field.Label.(*ast.ListLit)
	return isList
}

func hasOnlyPatterns(field *ast.Field) bool {
	value, isStruct := field.Value.(*ast.StructLit)
	if !isStruct {
		return false
	}
	for _, declaration := range value.Elts {
		if inner, isField := declaration.(*ast.Field); !isField || !isPattern(inner) {
			return false
		}
	}
	return true
}

func parseBuiltIn(name string) ([]*ast.File, error) {
	paths, err := fs.Glob(embedded, name+"/*.cue")
	if err != nil {
		return nil, err
	}
	files := make([]*ast.File, len(paths))
	for i, path := range paths {
		text, err := embedded.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if files[i], err = parser.ParseFile(path, text); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// labelOf is empty for a label that is computed, or that has an alias.
func labelOf(field *ast.Field) string {
	if _, hasAlias := field.Label.(*ast.Alias); hasAlias {
		return ""
	}
	name, _, _ := ast.LabelName(field.Label)
	return name
}

func topLevelFields(files []*ast.File) (fields []*ast.Field) {
	for _, file := range files {
		fields = append(fields, fieldsIn(&ast.StructLit{Elts: file.Decls})...)
	}
	return fields
}

// fieldsIn returns the fields that a struct declares, also under a condition or in a loop.
func fieldsIn(node ast.Node) (fields []*ast.Field) {
	switch node := node.(type) {
	case *ast.Field:
		return []*ast.Field{node}
	case *ast.Comprehension:
		return fieldsIn(node.Value)
	case *ast.EmbedDecl:
		return fieldsIn(node.Expr)
	case *ast.StructLit:
		for _, declaration := range node.Elts {
			fields = append(fields, fieldsIn(declaration)...)
		}
	}
	return fields
}

// referencesIn returns the identifiers that are neither a label nor a selector.
func referencesIn(files []*ast.File) map[string]bool {
	references, declared := map[string]bool{}, map[ast.Node]bool{}
	for _, file := range files {
		ast.Walk(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.Field:
				declared[node.Label] = true
			case *ast.SelectorExpr:
				declared[node.Sel] = true
			case *ast.Ident:
				references[node.Name] = references[node.Name] || !declared[node]
			}
			return true
		}, nil)
	}
	return references
}

// wordsIn returns all identifiers and plain strings. The built-in rules name each of their kinds as one of those.
func wordsIn(files []*ast.File) map[string]bool {
	words := map[string]bool{}
	for _, file := range files {
		ast.Walk(file, func(node ast.Node) bool {
			if label, isLabel := node.(ast.Label); isLabel {
				word, _, _ := ast.LabelName(label)
				words[word] = true
			}
			return true
		}, nil)
	}
	return words
}
