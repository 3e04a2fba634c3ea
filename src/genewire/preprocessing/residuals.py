"""The stage that regresses the covariates out of the values."""

from genewire.core import storage
from genewire.preprocessing.covariates import Covariates
from genewire.preprocessing.excluded_genes import check_gene_count, remove_constant_genes
from genewire.preprocessing.records import CleanValues


def regress_out_covariates(cleaned: CleanValues, covariates: Covariates) -> CleanValues:
    """Return each gene's least-squares residuals plus its mean, without the genes that become constant.

    An array in `cleaned.values` is overwritten. A sparse matrix stays sparse.

    Raises:
        GenewireError: Too few genes remain for a network.
    """
    if covariates.basis is not None:
        original_dispersions = storage.compute_column_dispersions(cleaned.values)
        residuals, coefficients = storage.regress_out(cleaned.values, covariates.basis)
        effects = {} if coefficients is None else dict(zip(cleaned.genes, coefficients.T, strict=True))
        cleaned = cleaned._replace(values=residuals, covariate_effects=effects)
        cleaned = remove_constant_genes(cleaned, original_dispersions, "fully explained by --regress-out")
    check_gene_count(cleaned.genes, cleaned.excluded_genes)
    return cleaned
