"""From a data set to a network: fitting a method, priors, perturbations, and regulator activity."""
