"""The public files behind --organism: each one's pinned address and checksum, its credit and its terms."""

from typing import NamedTuple


class Source(NamedTuple):
    """The origin of one or several files."""

    name: str
    credit: str
    terms: str
    is_non_commercial: bool = False


class PinnedFile(NamedTuple):
    """A file at a fixed commit of a GitHub repository."""

    source: Source
    url: str
    sha256: str

    def is_permitted(self, commercial_use: bool) -> bool:
        """Return whether the source's terms allow the file with this value of --commercial-use."""
        return not (commercial_use and self.source.is_non_commercial)


PYSCENIC = Source("transcription factor lists", "Lambert et al. 2018, and pySCENIC", "GPL-3")
COLLECTRI = Source("CollecTRI", "Müller-Dott et al. 2023", "those of its source databases")
ANNOTABLES = Source("gene tables", "Ensembl, in the R package annotables", "GPL-3")
DOROTHEA = Source("DoRothEA", "Garcia-Alonso et al. 2019", "GPL-3, and those of its sources")
DOROTHEA_REMAP = Source(
    "DoRothEA's ReMap layer", "Garcia-Alonso et al. 2019, from ReMap", "GPL-3, and ReMap's CC BY-NC", True
)
CHEA3 = Source("ChEA3", "Keenan et al. 2019", "CC BY-NC-SA", True)

_GITHUB = "https://raw.githubusercontent.com"
# The keys are the paths in a mirror directory.
PINNED_FILES = {
    "human/lambert2018.txt": PinnedFile(
        PYSCENIC,
        f"{_GITHUB}/aertslab/pySCENIC/06bafba412792f6efa5a552a23bb221cc3bdea1b/resources/lambert2018.txt",
        "373b64d3dbc058a7388b795b396cd28dddbf79480ad1cb21ec9fa7a8fc93c27d",
    ),
    "human/hs_hgnc_tfs.txt": PinnedFile(
        PYSCENIC,
        f"{_GITHUB}/aertslab/pySCENIC/c74a6ebdbcd3b63be3166dbaf63f2ebbb6b218b6/resources/hs_hgnc_tfs.txt",
        "b3d59559bc1c04df61954b4051f1a4e0c17c849f532cd6271f749d832a18509a",
    ),
    "mouse/mm_mgi_tfs.txt": PinnedFile(
        PYSCENIC,
        f"{_GITHUB}/aertslab/pySCENIC/c74a6ebdbcd3b63be3166dbaf63f2ebbb6b218b6/resources/mm_mgi_tfs.txt",
        "69a5e70c0fcf16443e2c6dc77735c5b5118964f3caa6e03eead2b6e9cfce1870",
    ),
    "human/collectri.csv": PinnedFile(
        COLLECTRI,
        f"{_GITHUB}/YDaiLab/scRegulate/e6e6389839d4ec7da1304d0af88dd08493ca673f/"
        "priors/collectri_human_net.csv",
        "5313506f33f38c7d7ed402292feec435a75b9849c982d890b75e530a44b18b8e",
    ),
    "mouse/collectri.csv": PinnedFile(
        COLLECTRI,
        f"{_GITHUB}/YDaiLab/scRegulate/e6e6389839d4ec7da1304d0af88dd08493ca673f/"
        "priors/collectri_mouse_net.csv",
        "b5714c231abb9de06a343d4be531c20ce0f4d0a9c7e88ce0a473ea2aab15c9a8",
    ),
    "genes/grch38.rda": PinnedFile(
        ANNOTABLES,
        f"{_GITHUB}/stephenturner/annotables/405d30de78cb18aa3056ba91ef8125d038996994/data/grch38.rda",
        "0b11eb19910674d8eaab0974b9f5cead682babea221a083b837340cb15883e7a",
    ),
    "genes/grcm39.rda": PinnedFile(
        ANNOTABLES,
        f"{_GITHUB}/stephenturner/annotables/405d30de78cb18aa3056ba91ef8125d038996994/data/grcm39.rda",
        "73d67b1cf92d3191d914b91d885a8fcdfb4247f3a40e74f6f56a20b0a36cd633",
    ),
    "libraries/ARCHS4_Coexpression.gmt": PinnedFile(
        CHEA3,
        f"{_GITHUB}/MaayanLab/chea3web/baf9eb9a631328d02bfd167840ce89e721d8453a/"
        "src/main/webapp/assets/tflibs/ARCHS4_Coexpression.gmt",
        "d80648684c9e9813bba8f55c5f81bc1d0cef994e53c8955bddcc4c43feeceaba",
    ),
    "libraries/GTEx_Coexpression.gmt": PinnedFile(
        CHEA3,
        f"{_GITHUB}/MaayanLab/chea3web/baf9eb9a631328d02bfd167840ce89e721d8453a/"
        "src/main/webapp/assets/tflibs/GTEx_Coexpression.gmt",
        "223d732d911f395fe7e7a2c906e62b38e3311c6d5cb51c8e89a942fce27e404d",
    ),
    "libraries/ENCODE_ChIP-seq.gmt": PinnedFile(
        CHEA3,
        f"{_GITHUB}/MaayanLab/chea3web/baf9eb9a631328d02bfd167840ce89e721d8453a/"
        "src/main/webapp/assets/tflibs/ENCODE_ChIP-seq.gmt",
        "80660361602d5c10549a8b21f7ee2290c041e21bde461130aaa6db5333751715",
    ),
    "libraries/ReMap_ChIP-seq.gmt": PinnedFile(
        CHEA3,
        f"{_GITHUB}/MaayanLab/chea3web/baf9eb9a631328d02bfd167840ce89e721d8453a/"
        "src/main/webapp/assets/tflibs/ReMap_ChIP-seq.gmt",
        "4e548946fb50847f215739a6e68d97bb2b6334f91be33d1a5ea01a596993518a",
    ),
    "libraries/Literature_ChIP-seq.gmt": PinnedFile(
        CHEA3,
        f"{_GITHUB}/MaayanLab/chea3web/baf9eb9a631328d02bfd167840ce89e721d8453a/"
        "src/main/webapp/assets/tflibs/Literature_ChIP-seq.gmt",
        "458d6a59386188ec0bd2925bbc38d412311179ff7b87f0b28881c55d88661659",
    ),
    "libraries/Enrichr_Queries.gmt": PinnedFile(
        CHEA3,
        f"{_GITHUB}/MaayanLab/chea3web/baf9eb9a631328d02bfd167840ce89e721d8453a/"
        "src/main/webapp/assets/tflibs/Enrichr_Queries.gmt",
        "99011b8da78c743e2a93d6cf28f8ab82a47d5ac43d3e708b42cc896aa1a978f7",
    ),
    "libraries/dorothea_gtex.csv": PinnedFile(
        DOROTHEA,
        f"{_GITHUB}/saezlab/dorothea/d3ecfdc314a12d16d38af7f4c34fe6b24bcf90eb/"
        "inst/extdata/networks/inferred/gtex/pantissue/network.sif",
        "68e37aebf3ded4547a6d4586b78c583942dbc0c346f7d68a2220d841d27924fc",
    ),
    "libraries/dorothea_remap.csv": PinnedFile(
        DOROTHEA_REMAP,
        f"{_GITHUB}/saezlab/dorothea/d3ecfdc314a12d16d38af7f4c34fe6b24bcf90eb/"
        "inst/extdata/networks/chip_seq/remap/network.sif",
        "69999cf4ed80c1fc2a38a37ecee9b5c6560b0adf9dcaf8a3d427f1ddf4a3433b",
    ),
    "libraries/dorothea_hocomoco.csv": PinnedFile(
        DOROTHEA,
        f"{_GITHUB}/saezlab/dorothea/d3ecfdc314a12d16d38af7f4c34fe6b24bcf90eb/"
        "inst/extdata/networks/tfbs/hocomoco/network.sif",
        "afdcc65cb01807487de1a56412402b5da69653dd1d9dbf1524781b58da8fc0c6",
    ),
    "libraries/dorothea_jaspar.csv": PinnedFile(
        DOROTHEA,
        f"{_GITHUB}/saezlab/dorothea/d3ecfdc314a12d16d38af7f4c34fe6b24bcf90eb/"
        "inst/extdata/networks/tfbs/jaspar/network.sif",
        "a83c402e77915ee1082daac85fb5cae340c90c120fa78f922590b17c80a50a84",
    ),
    "signatures/TFpertGEOup.gmt": PinnedFile(
        CHEA3,
        f"{_GITHUB}/MaayanLab/chea3web/baf9eb9a631328d02bfd167840ce89e721d8453a/"
        "src/main/webapp/assets/tflibs/TFpertGEOup.gmt",
        "d55564af9fec97bacabe4f8510ac45c702e9f14fd30e5c14bee4398c9176de0e",
    ),
    "signatures/TFpertGEOdn.gmt": PinnedFile(
        CHEA3,
        f"{_GITHUB}/MaayanLab/chea3web/baf9eb9a631328d02bfd167840ce89e721d8453a/"
        "src/main/webapp/assets/tflibs/TFpertGEOdn.gmt",
        "518e048f11918aad72ce40045d0822a0c2fc873932645f7b428e38a96003954b",
    ),
}
