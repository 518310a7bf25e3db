package doctest

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/pgsteady/pgsteady/internal/testing/kubetest"
)

func TestEveryConditionReasonIsAConstantWithARowInTheManual(t *testing.T) {
	t.Parallel()
	var constants, rows []string
	for _, constant := range regexp.MustCompile(`(?m)^\tReason\w+ += "(\w+)"$`).FindAllStringSubmatch(contentOf(t, "api/v1/reasons.go"), -1) {
		constants = append(constants, constant[1])
	}
	for _, row := range regexp.MustCompile("(?m)^\\| (`[^|]+)\\|").FindAllStringSubmatch(contentOf(t, "docs/troubleshooting.md"), -1) {
		rows = append(rows, regexp.MustCompile(`\w+`).FindAllString(row[1], -1)...)
	}
	assert.ElementsMatch(t, constants, reasonsInTheCode(t), "the constants of api/v1, and the reasons that can reach a condition")
	assert.ElementsMatch(t, constants, slices.Compact(slices.Sorted(slices.Values(rows))), "the constants, and the rows of docs/troubleshooting.md")
}

// reasonsInTheCode returns each constant that can reach the Reason of a metav1.Condition, through
// variables, fields, parameters and results. So a new way to set one needs no change here.
func reasonsInTheCode(t *testing.T) []string {
	mode := packages.NeedName | packages.NeedImports | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: kubetest.Root(), Mode: mode}, "./engine", "./internal/...")
	require.NoError(t, err)
	f := flow{sources: map[types.Object][]types.Object{}}
	var sink types.Object
	for _, pkg := range loaded {
		require.Empty(t, pkg.Errors)
		f.info = pkg.TypesInfo
		for _, file := range pkg.Syntax {
			f.walk(file, nil)
		}
		if meta := pkg.Imports["k8s.io/apimachinery/pkg/apis/meta/v1"]; meta != nil {
			sink, _, _ = types.LookupFieldOrMethod(meta.Types.Scope().Lookup("Condition").Type(), false, nil, "Reason")
		}
	}
	seen, reasons := map[types.Object]bool{}, map[string]bool{}
	for queue := []types.Object{sink}; len(queue) > 0; queue = queue[1:] {
		if fixed, ok := queue[0].(*types.Const); ok && fixed.Val().Kind() == constant.String {
			reasons[constant.StringVal(fixed.Val())] = true
		} else if !seen[queue[0]] {
			seen[queue[0]], queue = true, append(queue, f.sources[queue[0]]...)
		}
	}
	delete(reasons, "")
	require.NotEmpty(t, reasons)
	return slices.Sorted(maps.Keys(reasons))
}

// flow records where each variable, field, parameter and result can get its value from.
type flow struct {
	info    *types.Info
	sources map[types.Object][]types.Object
}

func (f flow) walk(root ast.Node, results *types.Tuple) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Body != nil {
				f.walk(node.Body, f.info.Defs[node.Name].Type().(*types.Signature).Results())
			}
			return false
		case *ast.FuncLit:
			f.walk(node.Body, f.info.TypeOf(node).(*types.Signature).Results())
			return false
		case *ast.ReturnStmt:
			f.assign(variablesOf(results), node.Results)
		case *ast.AssignStmt:
			f.assign(objectsOf(f, node.Lhs), node.Rhs)
		case *ast.ValueSpec:
			f.assign(objectsOf(f, node.Names), node.Values)
		case *ast.RangeStmt:
			f.assign(objectsOf(f, []ast.Expr{node.Value}), []ast.Expr{node.X})
		case *ast.CallExpr:
			if callee, ok := f.info.TypeOf(node.Fun).(*types.Signature); ok {
				f.assign(variablesOf(callee.Params()), node.Args)
			}
		case *ast.CompositeLit:
			f.fill(node)
		}
		return true
	})
}

func (f flow) fill(literal *ast.CompositeLit) {
	fields, ok := f.info.TypeOf(literal).Underlying().(*types.Struct)
	if !ok {
		return
	}
	for i, element := range literal.Elts {
		if pair, keyed := element.(*ast.KeyValueExpr); keyed {
			f.assign(objectsOf(f, []ast.Expr{pair.Key}), []ast.Expr{pair.Value})
		} else {
			f.assign([]types.Object{fields.Field(i)}, []ast.Expr{element})
		}
	}
}

func (f flow) assign(targets []types.Object, values []ast.Expr) {
	for i, target := range targets {
		switch {
		case target == nil:
		case len(values) == 1 && len(targets) > 1:
			f.sources[target] = append(f.sources[target], f.origins(values[0], i)...)
		case i < len(values):
			f.sources[target] = append(f.sources[target], f.origins(values[i], 0)...)
		}
	}
}

// origins are where the value of an expression comes from, or that result of a call. A list or a
// map stands for all its values.
func (f flow) origins(value ast.Expr, result int) (origins []types.Object) {
	if fixed := f.info.Types[value]; fixed.Value != nil {
		return []types.Object{types.NewConst(value.Pos(), nil, "", fixed.Type, fixed.Value)}
	}
	var parts []ast.Expr
	switch value := value.(type) {
	case *ast.KeyValueExpr:
		parts = []ast.Expr{value.Value}
	case *ast.CompositeLit:
		parts = value.Elts
	case *ast.CallExpr:
		callee, isCall := f.info.TypeOf(value.Fun).(*types.Signature)
		if isCall && types.ExprString(value.Fun) != "cmp.Or" && result < callee.Results().Len() {
			return []types.Object{callee.Results().At(result)}
		}
		parts = value.Args // It converts or chooses.
	default:
		return objectsOf(f, []ast.Expr{value})
	}
	for _, part := range parts {
		origins = append(origins, f.origins(part, 0)...)
	}
	return origins
}

// objectsOf has nil for an expression that names nothing.
func objectsOf[Expr ast.Expr](f flow, expressions []Expr) []types.Object {
	objects := make([]types.Object, len(expressions))
	for i, expression := range expressions {
		switch expression := ast.Expr(expression).(type) {
		case *ast.Ident:
			objects[i] = f.info.ObjectOf(expression)
		case *ast.SelectorExpr:
			objects[i] = f.info.ObjectOf(expression.Sel)
		case *ast.IndexExpr:
			objects[i] = objectsOf(f, []ast.Expr{expression.X})[0]
		}
	}
	return objects
}

func variablesOf(tuple *types.Tuple) (variables []types.Object) {
	for variable := range tuple.Variables() {
		variables = append(variables, variable)
	}
	return variables
}
