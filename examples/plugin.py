"""A plug-in in Python: the lasso of each gene on the regulators. It needs scikit-learn."""

import pandas as pd
from sklearn.linear_model import Lasso


def lasso(expression: pd.DataFrame, regulators: list[str], alpha: float = 0.1) -> pd.DataFrame:
    """Return coefficients (regulators × genes) for `expression` (samples × genes) and penalty `alpha`."""
    standardized = (expression - expression.mean()) / expression.std()
    scores = pd.DataFrame(0.0, index=regulators, columns=expression.columns)
    for target in expression:
        predictors = [regulator for regulator in regulators if regulator != target]
        model = Lasso(alpha).fit(standardized[predictors], standardized[target])
        scores.loc[predictors, target] = model.coef_
    return scores
