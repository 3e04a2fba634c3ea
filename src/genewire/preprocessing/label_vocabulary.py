"""The regular expressions for the words, affixes and notations of perturbation labels."""

import re

from genewire.io.readers.text_patterns import normalize_heading

# Each of these patterns matches a word in lower case, without separators.
_REPORTER = "e?[gybr]fp|mcherry|tdtomato|[fr]?luc(iferase)?|renilla|zsgreen"
_CONTROL = re.compile(
    "(negative|mouse|human|olfactory|cutting|no)?"
    "((controls?|ctrl)[a-f]?|ctl|ctr|cntr?l|cont?|wt|wildtype|parental|neg|nc|nt[cg]?|ntg?rna|"
    "n(on?)?target(ing|ed)?|nosite|(one)?nongenesite|intergenic|safe(harbou?r|target(ing)?)?|aavs|"
    f"scr(am(bled?)?|m|b)?|mock|sham|rosa|plko|empty|vector|ev|{_REPORTER}|lacz|veh(icle)?|dmso|pbs|"
    "nsc?|unt|naive|allstars|"
    "(un|non)(perturbed|treated|edited|transduced|transfected|infected|silencing))+"
    r"(s?grna|guides?(forhuman|formouse)?)?|(\d+|gal44)mod"
)
NO_CALL_WORD = re.compile(
    "negative|(un|not)(assigned|called|detected)|no(guides?|s?grnas?|call|perturbation)"
)
EXCLUSION_WORD = re.compile(
    "doublets?|multiplets?|multi(ple)?(guides?)?|ambiguous|undetermined|unknown|ignore|np|escap(ed|ing)"
)
_DOWN = re.compile(
    r"(c?ko|kd|del(ta|etion|eted)?|down|null|het|rnai|crispri|knock(out|down)|s[hi](rna)?)\d{0,2}"
)
_UP = re.compile(r"(oe|ox|up|crispra|induced|overexpress(ed|ion)?)\d{0,2}")
QUALIFIER_WORD = re.compile(
    r"\d+[a-z]?|[a-z]|[bcdgmnrsv]\d{1,2}|(p[12])+|p(ba|ds|mj)\d+|[acgt]{17,}|ens[a-z]*[gt]\d{6,}|"
    r"(sg|guide|s?grna|rep(licate)?|clone|cl|colony|donor|mouse|sample|batch|lane|pool|tss)(\d+[a-z]?)?|"
    r"(rep|guide|clone|donor)[a-f]|only|crispr|d?cas9|mut(ant)?|\w*library"
)
# Words that have the form of a gene symbol, but describe a condition.
CONDITION_WORD = re.compile(
    r"\w*(ctrl|control)\w*|(un)?stim|true|yes|no|(treat(ed|ment)?|drug|condition|group|cluster|day|tumou?r|"
    r"normal|healthy|disease|case|test|other|mixed|singlet|pos(itive)?|baseline|blank|input|target|"
    r"hto|hashtag|cmo|unmapped|fl|flox|cre|dox|rescue|[dt]ko|mut)\d*"
)
# Control words that are meant as such even where the data has a feature of that name.
GENERIC_CONTROL = re.compile(f"ctrl|{_REPORTER}")
# The human and mouse symbols that are a control word and a number. They count even if not measured.
NUMBERED_CONTROL_SYMBOLS = ("wt1", "ctr9")

SYMBOL = re.compile(r"(?!.*[^\W\d_]{10})[A-Za-z][^\W_]*")
# The families of official symbols that contain a dash or a dot, or begin with a digit.
COMPOUND_SYMBOL = re.compile(
    r"(?:NKX\d|KRTAP\d+|MIR\d+[A-Z]?\d?|MIRLET7[A-Z]|RNV?U\d+[A-Z]?|SNOR[AD]\d+|ERV[A-Z\d]+|"
    r"(?:IG[HKL]|TR[ABDG])[VDJ]\d+D?|H[1-4])-\d+[A-Z]?\d?|"
    r"(?:HLA|MT|H2)-(?!KO|KD|OE|SG|G\d)[A-Z]{1,4}\d{0,2}[A-Z]?|"
    r"[A-Z\d]+(?:-\d+)?-(?:AS\d*|DT|[IO]T\d|PS\d*)|Y[A-P][LR]\d{3}[WC]-[A-H]|"
    r"[A-Z]{1,2}\d{5,}\.\d+|(?:RP\d+|CT[A-D])-\d+[A-Z]\d+\.\d+|\d{7}[A-Z]\d\dRIK|[BCLN]-(?:MY[BC]|RAS|RAF)",
    re.IGNORECASE,
)
NEMATODE_SYMBOL = re.compile(r"[a-z]{3,4}-\d+")

# Affixes that are fused to a name, longest first. Several may fit one word, as sg and g do in Apcsg1.
PREFIXES = tuple(
    re.compile(rf"(?P<affix>{affix})(?P<stem>\w.+)")
    for affix in ("(?:s[ghi]|g)RNA(?!SE)", "(?:S[ghi]|cr|ko|kd|oe)(?=[A-Z])|s[ghi]|g(?=[A-Z]{2})")
)
SUFFIXES = tuple(
    re.compile(rf"(?P<stem>.*[^\W_])(?P<affix>{affix})\d{{0,2}}")
    for affix in (
        "(?i:ko|kd|oe)|null|mut|del|het",
        r"(?:sgRNA|guide|rep)(?=\d)|s[ghi](?=\d)|(?<=[A-Z\d])s[ghi]",
        r"(?:gRNA|g)(?=\d)",
    )
)
TOKEN = re.compile(r"[^\s_:.#-]+")
PART_SEPARATOR = re.compile(r"[+,;|&/]|__")
# Notations that contain separators, and their equivalents in words.
NOTATIONS = (
    (re.compile(r"_[+-]_\d+[^|]*"), ""),  # the strand and position of a guide: STAT1_+_191878966.23-P1
    (re.compile(r"[\w.-]*\s?\(?\+/\+\)?"), "WT"),
    (re.compile(r"\(?(?:[-+]/-|-/\+)\)?"), " KO "),
    (re.compile(r"(?<=[^\W_])[Δ∆](?=.*[Δ∆]$)"), " KO+"),  # stat1Δirf1Δ
    (re.compile(r"[Δ∆](?=[^\W_])"), "+KO "),
    (re.compile(r"[Δ∆]"), " KO "),
)


def is_control_word(text: str) -> bool:
    """Return whether `text` is in the vocabulary of controls, with or without a fused number."""
    stem = text.rstrip("0123456789")
    return bool(stem) and bool(TOKEN.match(stem[-1])) and bool(_CONTROL.fullmatch(normalize_heading(stem)))


def parse_direction(key: str) -> int:
    """Return -1 if the normalized word `key` means down, +1 if it means up, and else 0."""
    if _DOWN.fullmatch(key):
        return -1
    return 1 if _UP.fullmatch(key) else 0
