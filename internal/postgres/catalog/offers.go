package catalog

// CheckExtensions returns, for each of d's extensions, why a new database on a server with some offers would not get it, or nil.
func (d Database) CheckExtensions(offers []Offer) []error {
	plan := extensionPlan{spec: d, offers: offers, installed: map[string]string{"plpgsql": "pg_catalog"}}
	refusals := make([]error, len(d.Extensions))
	for i, extension := range d.Extensions {
		refusals[i] = plan.add(extension, nil)
	}
	return refusals
}
