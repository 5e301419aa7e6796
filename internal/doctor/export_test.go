package doctor

// AllCures lets a test that imports the plugin, which imports this package, see the cures.
var AllCures = allCures
