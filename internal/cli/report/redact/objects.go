package redact

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// Fields masks the fields of an object in place, and remembers what they held, since a log may repeat it.
// It goes by the names of fields at any depth, so a container is treated alike in a pod, a template and a spec.
func (r *Redactor) Fields(object map[string]any) {
	delete(object, "managedFields")
	for name, value := range object {
		switch name {
		case "annotations":
			r.annotations(value)
		case "env":
			r.variables(value)
		case "parameters":
			r.parameters(value)
		case "hba", "pg_hba":
			object[name] = mapStrings(value, r.hba)
		case "patroni.yaml":
			text, _ := yaml.YAMLToJSON([]byte(fmt.Sprint(value))) // What is no YAML is left out.
			object[name] = r.within(string(text))
		case "command", "args":
			object[name] = r.arguments(value)
		case "templates", "query", "httpHeaders", "volumeAttributes", "options":
			object[name] = mapStrings(value, func(text string) string { return r.mask("", text) })
		default:
			object[name] = r.within(value)
		}
	}
}

// within also looks into a string of JSON, such as status.rollout.appliedSpec.
func (r *Redactor) within(value any) any {
	switch value := value.(type) {
	case map[string]any:
		r.Fields(value)
	case []any:
		for at := range value {
			value[at] = r.within(value[at])
		}
	case string:
		if fields := fieldsIn(value); fields != nil {
			r.Fields(fields)
			return fields
		}
	}
	return value
}

// fieldsIn is nil for a text that is no JSON object.
func fieldsIn(text string) (fields map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&fields) != nil {
		return nil
	}
	return fields
}

// Strings passes every string within a value through Text, in place.
func (r *Redactor) Strings(value any) any { return mapStrings(value, r.Text) }

func mapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case map[string]any:
		for name := range value {
			value[name] = mapStrings(value[name], change)
		}
	case []any:
		for at := range value {
			value[at] = mapStrings(value[at], change)
		}
	case string:
		return change(value)
	}
	return value
}

func (r *Redactor) mask(name, value string) string {
	r.learn(name, value)
	return Mask
}

// ownAnnotation matches ours, Patroni's, and those that Kubernetes writes about a rollout or a volume.
var ownAnnotation = regexp.MustCompile(`^(pgsteady\.io/.*|(deployment|pv|volume|volume\.beta)\.kubernetes\.io/.*|kubectl\.kubernetes\.io/restartedAt|` +
	`status|config|history|initialize|leader|acquireTime|renewTime|transitions|ttl|optime|slots|retain_slots|failsafe|sync_standby|quorum|member|scheduled_at)$`)

func (r *Redactor) annotations(value any) {
	annotations, _ := value.(map[string]any)
	for name, value := range annotations {
		text, _ := value.(string)
		switch annotations[name] = r.within(value); { // An earlier manifest teaches earlier secrets.
		case ownAnnotation.MatchString(name):
		case secretName.MatchString(name):
			annotations[name] = r.mask(name, text)
		default:
			annotations[name] = Mask
		}
	}
}

var ownVariable = regexp.MustCompile(`^(PGSTEADY_CLUSTER|PGDATA|PGHOST|PGUSER|PATRONICTL_CONFIG_FILE|PGBACKREST_(CONFIG|STANZA)|TZ|LANG|GOGC|GOMEMLIMIT)$`)

func (r *Redactor) variables(value any) {
	variables, _ := value.([]any)
	for _, entry := range variables {
		variable, _ := entry.(map[string]any)
		name, _ := variable["name"].(string)
		if text, isSet := variable["value"].(string); isSet && !ownVariable.MatchString(name) {
			variable["value"] = r.mask(name, text)
		}
	}
}

var (
	// plainSetting is a switch, or a number with a unit.
	plainSetting = regexp.MustCompile(`^(?i:on|off|true|false|-?[0-9.]{1,12} ?(B|kB|MB|GB|TB|us|ms|s|min|h|d)?)$`)
	// textSetting matches the parameters whose text is a choice, a path or a list of names.
	textSetting = regexp.MustCompile(`^(?i:archive_mode|huge_pages|wal_(level|compression|sync_method)|synchronous_commit|password_encryption|pool_mode|` +
		`log_(line_prefix|destination|directory|filename|statement|timezone|min_messages|min_error_statement|error_verbosity)|` +
		`\w+_preload_libraries|ssl_(ca|cert|key)_file|unix_socket_directories|timezone|datestyle|search_path|lc_\w+|default_\w+)$`)
)

func (r *Redactor) parameters(value any) {
	parameters, _ := value.(map[string]any)
	for name, value := range parameters {
		text, isText := value.(string)
		switch isCustom := strings.Contains(name, "."); {
		case isCustom && secretName.MatchString(name), isText && !plainSetting.MatchString(text) && !textSetting.MatchString(name):
			parameters[name] = r.mask(name, text)
		}
	}
}

var hbaOption = regexp.MustCompile(`(\w+)=("[^"]*"|\S*)`)

// hba masks from the first option on, such as ldapbindpasswd, unless all are harmless.
func (r *Redactor) hba(line string) string {
	masked := line
	for _, option := range slices.Backward(hbaOption.FindAllStringSubmatch(line, -1)) {
		if name := option[1]; !slices.Contains([]string{"map", "clientcert", "clientname"}, name) {
			r.learn(name, strings.Trim(option[2], `"`))
			before, _, _ := strings.Cut(line, option[0])
			masked = before + Mask
		}
	}
	return masked
}

// arguments keeps those of our own programs.
func (r *Redactor) arguments(value any) any {
	words, _ := value.([]any)
	if len(words) > 0 && slices.Contains([]any{"/pgsteady/bin/pgsteady", "operator"}, words[0]) || slices.Equal(words, []any{"member", "install", "/install"}) {
		return value
	}
	return mapStrings(value, func(word string) string {
		if name, given, isFlag := strings.Cut(word, "="); isFlag && secretName.MatchString(name) {
			r.learn(name, given)
		}
		return Mask
	})
}
