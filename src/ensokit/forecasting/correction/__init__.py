"""Statistical correction of model ensembles."""
