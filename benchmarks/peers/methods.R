# The methods that R's packages have. x is samples by genes.

read_table <- function(path) as.matrix(data.table::fread(path), rownames = 1)

write_edges <- function(scores, names, directed = FALSE) {
  kept <- which(scores != 0 & (directed | upper.tri(scores)), arr.ind = TRUE)
  edges <- data.table::data.table(regulator = names[kept[, 1]], target = names[kept[, 2]], score = scores[kept])
  data.table::fwrite(head(edges[order(-abs(edges$score))], 1e6), "peer.tsv", sep = "\t")
}

gaussian_information <- function(r) {
  information <- -0.5 * log(1 - pmin(r^2, 0.999999))
  diag(information) <- 0
  information
}

# crossprod goes through BLAS, which cor does not.
standard_ranks <- function(x) scale(apply(x, 2, rank)) / sqrt(nrow(x) - 1)
spearman <- function(x) gaussian_information(crossprod(standard_ranks(x)))

# The first `count` genes are the regulators.
correlation <- function(x, count) {
  z <- standard_ranks(x)
  crossprod(z[, 1:count], z)
}

# Fisher's test of two correlations, as in the packages DiffCorr and DGCA. `in_group` is TRUE for one group's samples.
test_correlations <- function(x, in_group, count = ncol(x)) {
  z <- atanh(correlation(x[in_group, ], count)) - atanh(correlation(x[!in_group, ], count))
  z <- z / sqrt(1 / (sum(in_group) - 3) + 1 / (sum(!in_group) - 3))
  pairs <- upper.tri(z)
  replace(z, pairs, -log10(p.adjust(2 * pnorm(-abs(z[pairs])), "BH")))
}

binned <- function(x) {
  infotheo::mutinformation(infotheo::discretize(x, "equalfreq", floor(sqrt(nrow(x))))) * (1 - diag(ncol(x)))
}

# parmigene refuses eps = 0; this one is too small to change a comparison.
aracne <- function(information) parmigene::aracne.a(information, 1e-300)

per_target <- function(importance, x, regulators = seq_len(ncol(x)), targets = seq_len(ncol(x))) {
  sapply(targets, function(target) {
    others <- regulators != target
    replace(numeric(length(regulators)), others, importance(x[, regulators[others]], x[, target]))
  })
}

forest <- function(trees, threads = NULL) function(x, y) {
  gain <- ranger::ranger(x = x, y = y, num.trees = trees, seed = 1, min.node.size = 1, importance = "impurity",
    num.threads = threads, write.forest = FALSE, oob.error = FALSE)$variable.importance
  gain / sum(gain)
}

discretize <- function(x) ifelse(sweep(x, 2, apply(x, 2, median)) > 0, 1, -1)

# KELLER's loss has a factor 2 in its exponent, so its penalty is twice glmnet's.
lasso <- function(x, y, ...) glmnet::glmnet(x, y, "binomial", intercept = FALSE, standardize = FALSE, ...)
fixed_lasso <- function(penalty) function(x, y) as.vector(lasso(x, y, lambda = penalty / 2)$beta)

# KELLER's 20 penalties, cut short once a model is plainly too large, and judged with no refit.
bic_lasso <- function(x, y) {
  path <- lasso(x, y, nlambda = 21, lambda.min.ratio = 0.8^20, dfmax = 10)
  path$beta[, which.min(deviance(path) + path$df * log(nrow(x) * ncol(x)))]
}
