package engine

// ErrStale lets tests tell a pass that came to a verdict from one that will be repeated.
var ErrStale = errStale
