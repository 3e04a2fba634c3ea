"""Regular expressions for the column headings of edge lists. They match normalized headings."""

_NAME_SUFFIX = "(s|genes?|node|name|symbol|genename|genesymbol|values)?"
_ID_AFFIX = "(s|gene|node|protein|name|symbol|id|ensembl|entrez|ncbi|uniprot|hgnc|locus|tag|orf)*"
_REGULATOR_TERM = "(regulator|regulatory|tf|transcriptionfactor|source|from|parent)"
_TARGET_TERM = "(target|regulated|tg|to|child)"

# In order of preference, since RegulonDB names a regulator by id, by protein and by gene.
REGULATOR_HEADINGS = (
    "regulatorgenename|sourcegenesymbol",
    f"{_REGULATOR_TERM}{_NAME_SUFFIX}|(gene|node|protein|entity)[1a]",
    f"{_ID_AFFIX}{_REGULATOR_TERM}{_ID_AFFIX}",
    "motif",
)
TARGET_HEADINGS = (
    "targetgenesymbol",
    f"{_TARGET_TERM}{_NAME_SUFFIX}|(gene|node|protein|entity)[2b]|dorc",
    "gene",
    f"{_ID_AFFIX}{_TARGET_TERM}{_ID_AFFIX}",
    "(gene(name|symbol|id)?|symbol)s?",
)

# In these columns every field is a sign, and 0 is an unknown sign.
SIGN_HEADING = "signs?|mor|moa|tfmode|modeof(regulation|action)|betasignsum"
# These columns hold signs in some files, and other values in others.
POSSIBLE_SIGN_HEADING = (
    "(regulation|regulatory|interaction|edge)?(effect|mode|type|direction|sign)|(ri)?function|regulation|"
    "interaction|context"
)
DIRECTED_HEADING = "(is)?directed"
# In genewire's own tables, these columns name genes that explain an edge and are not targets.
EXPLANATION_HEADING = "via|drivenby"
LABEL_HEADING = "label|(is)?edge"

SCORE_HEADING = "score|(edge)?weight|importance|mi(values)?|im|value|force|combinedconfidences?"
CONFIDENCE_HEADING = "confidence|likelihood|strength|prob(ability)?"
# Scores whose magnitude is the strength of an edge, and whose sign is its sign.
SIGNED_SCORE_HEADING = (
    r"(edge)?weights?\d*|(partial|pearson|spearman|kendall)?s?(r|rho|tau|p?corr?|correlation|[ps]cc)(val|values?)?|"
    r"\w+(rho|corr?|correlation)|"
    "pearson|spearman|kendall|(correlation|regression)?(coef|coeff|coefficient)(s|mean)?|beta|slope|estimate|"
    "effect(size)?|mor|moa|tfmode|[zt](score|value|stat|statistic)?|stat(istic)?|(avg)?(log2?(fc|foldchange)|lfc)"
)
# Scores whose lowest value is the strongest edge: ranks, p-values and distances.
ASCENDING_SCORE_HEADING = (
    "(adj|adjusted|raw|corrected|bh|edge)?(rank|ranking|[pq](val|value)?|fdr|fwer|eval(ue)?|distance|dissimilarity)s?"
    "(adj|adjust|adjusted|bh|fdr)?"
)
LOG_ASCENDING_SCORE_HEADING = rf"(log\d*|ln){ASCENDING_SCORE_HEADING}"
