#!/usr/bin/python3
"""Searches whose right answers come from elsewhere: known hard cases, and translation by Biopython."""
import json
import random
import sys
from pathlib import Path

from Bio import Align
from Bio.Align import substitution_matrices
from Bio.Data import CodonTable, IUPACData
from Bio.Seq import reverse_complement

sys.dont_write_bytecode = True
from test_formats import fasta, main, mutate  # noqa: E402

CASES = Path("tests/data/cases")


def search(server, fields):
    return json.loads(server.send("/v1/search", fields))


def case(server, query, target, **fields):
    files = {"query": (CASES / query).read_text(), "target": (CASES / target).read_text()}
    return server.alignments("search", files | fields)


def ranges(hits, side):
    return sorted((hit[f"{side}_start"], hit[f"{side}_end"]) for hit in hits)


def test_copies_in_the_query(server):
    # From blastn and blastp.
    assert ranges(case(server, "contig.fa", "gene.fa"), "query") == [(201, 500), (901, 1200), (1601, 1900)]
    assert ranges(case(server, "two-domains.fa", "domain.fa"), "query") == [(11, 80), (106, 175)]


def test_exons_and_ties(server):
    assert len(case(server, "cdna.fa", "locus.fa")) == 3
    assert [hit["score"] for hit in case(server, "ties-q.fa", "ties-t.fa")] == [500] * 15


def test_the_blocks_of_an_inversion(server):
    blocks = ["".join(random.Random(i).choices("ACGT", k=k)) for i, k in enumerate([300, 2000, 300])]
    fields = {"query": blocks[0] + reverse_complement(blocks[1]) + blocks[2], "target": "".join(blocks)}
    hits = sorted(server.alignments("search", fields), key=lambda hit: hit["target_start"])
    assert [(hit["strand"], round(hit["target_start"], -2)) for hit in hits] == [("+", 0), ("-", 300), ("+", 2300)]


def test_simple_repeats_hide_no_homologue(server):
    assert [hit["target"] for hit in case(server, "lowc-q.fa", "lowc-t.fa")] == ["homolog"]
    assert [hit["target"] for hit in case(server, "polya-q.fa", "polya-t.fa")] == ["source_gene"]
    rng = random.Random(3)
    for unit in ["A", "CA", "CAG", "Q"]:
        alphabet = "ARNDCEGHILKMFPSTWYV" if unit == "Q" else "ACGT"
        gene, spacer, run = "".join(rng.choices(alphabet, k=30)), "".join(rng.choices(alphabet, k=900)), unit * 90
        # In the last target the run scores more than the gene.
        targets = {f"run{i}": spacer[:9 * i] + run for i in range(12)} | {"both": run + spacer + gene}
        for limits in [{}, {"top": 1}, {"hits_per_target": 1}]:
            hits = server.alignments("search", {"query": gene + run, "target": fasta(targets)} | limits)
            assert [(hit["target"], hit["query_start"]) for hit in hits] == [("both", 1)], (unit, limits)


def test_degenerate_masked_and_circular_sites(server):
    def sites(*files):
        return [(hit["query"], hit["strand"], hit["target_start"], hit["target_end"]) for hit in case(server, *files)]

    assert ("primer2", "+", 6020, 6039) in sites("degenerate-q.fa", "degenerate-t.fa")
    assert sites("inosine-q.fa", "inosine-t.fa") == [("primer", "-", 279, 300)]
    assert sites("xmask-q.fa", "xmask-t.fa") == [("read", "-", 101, 220)]
    assert sites("circular-read.fa", "circular.gb") == [("read", "+", 547, 60)]
    assert [hit["length"] for hit in case(server, "circular-read.fa", "circular.gb", circular=False)] == [60, 60]


def test_a_cut_list_says_so(server):
    gene = "".join(random.Random(4).choices("ACGT", k=40))
    for count, limits, listed, is_cut, warns in [
        (500, {}, 500, False, False), (501, {}, 500, True, True), (501, {"max_targets": 501}, 501, False, False),
        (11, {"top": 10}, 10, True, False), (11, {"max_targets": 3}, 3, True, False),
        (11, {"mode": "global"}, 10, True, True),
    ]:
        answer = search(server, {"query": gene, "target": [gene] * count} | limits)
        result = answer["results"][0]
        assert (len(result["hits"]), result["truncated"], bool(answer["warnings"])) == (listed, is_cut, warns), limits


def test_a_fraction_given_for_a_percentage_gets_a_warning(server):
    for name in "min_identity", "min_query_coverage", "min_target_coverage":
        fields = {"query": "MKVLHWEDCF", "target": "MKVLHWEDCF"}
        [warning] = search(server, fields | {name: 0.9})["warnings"]
        assert name in warning and "give 90" in warning
        assert not search(server, fields | {name: 90})["warnings"]


def test_a_whole_copy_is_a_hit_and_chance_is_not(server):
    genome = "".join(random.Random(5).choices("ACGT", k=50000))
    site = genome[700:708]
    hits = server.alignments("search", {"query": site, "target": genome})
    assert len(hits) == genome.count(site) + genome.count(reverse_complement(site)) and hits[0]["evalue"] > 0.05
    assert not server.alignments("search", {"query": site, "target": genome, "max_evalue": 0.05})
    assert not server.alignments("search", {"query": genome[:200][::-1], "target": genome})


def test_a_printed_evalue_keeps_its_hit(server):
    rng = random.Random(6)
    protein = "".join(rng.choices("ARNDCQEGHILKMFPSTWYV", k=120))
    fields = {"query": protein, "target": [mutate(rng, protein[:10 + 9 * i], "ARNDCQEG", 0.3) for i in range(12)]}
    rows = server.send("/v1/search?format=tsv", fields | {"top": 12}).splitlines()
    assert len(rows) == 12
    for row in rows:
        assert row in server.send("/v1/search?format=tsv", fields | {"max_evalue": float(row.split("\t")[10])})


def test_a_scoring_without_evalues_says_why(server):
    answer = search(server, {"query": "ACGTACGT", "target": "ACGTACGT", "preset": "emboss"})
    assert answer["results"][0]["hits"][0]["evalue"] is None and "no E-values, because" in answer["warnings"][0]


def test_a_protein_and_its_gene(server):
    for files, side in [(("prot.fa", "cds.fa"), "target"), (("cds.fa", "prot.fa"), "query")]:
        (hit,) = case(server, *files)
        assert (ranges([hit], side), hit[f"{side}_frame"], hit["identities"]) == ([(1, 300)], 1, 100)


def translate(bases, table):
    def amino_acid(codon):
        first, second, third = (IUPACData.ambiguous_dna_values[base] for base in codon)
        readings = {table.forward_table.get(a + b + c, "*") for a in first for b in second for c in third}
        return readings.pop() if len(readings) == 1 else "X"

    return "".join(amino_acid(bases[i:i + 3]) for i in range(0, len(bases) - 2, 3))


def frames(letters, table):
    if not table:
        return {None: letters}
    return {sign * (offset + 1): translate(strand[offset:], table)
            for sign, strand in [(1, letters), (-1, reverse_complement(letters))] for offset in range(3)}


def residues(letters, hit, side, table):
    """What the hit's positions and frame stand for."""
    start, end, frame = hit[f"{side}_start"], hit[f"{side}_end"], hit[f"{side}_frame"]
    if not table:
        assert frame is None
        return letters[start - 1:end]
    assert abs(frame) - 1 == (start - 1 if frame > 0 else len(letters) - end) % 3 and (end - start) % 3 == 2
    return translate(letters[start - 1:end] if frame > 0 else reverse_complement(letters[start - 1:end]), table)


def test_every_code_and_frame_scores_as_biopython(server):
    aligner = Align.PairwiseAligner(mode="local", open_gap_score=-12, extend_gap_score=-1)
    aligner.substitution_matrix = substitution_matrices.load("BLOSUM62")
    codons = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"] + ["CTN", "TTY", "ATH", "AGR", "MGR", "RAY"]
    seen = set()
    for number, table in CodonTable.unambiguous_dna_by_id.items():
        rng = random.Random(number)
        gene = "".join(rng.sample(codons, len(codons)))
        protein = mutate(rng, translate(gene, table), "ARNDCQEGHILKMFPSTWYV", 0.1)
        contigs = ["ACGTA"[:i % 3] + gene + "GGTCA"[:i // 3 % 3] for i in range(number, number + 6)]
        contigs = [reverse_complement(contig) if i % 2 else contig for i, contig in enumerate(contigs)]
        for side, queries, targets in [("query", contigs, [protein]), ("target", [protein], contigs),
                                       ("both", contigs[:1], contigs[1:3])]:
            tables = {"query": side != "target" and table, "target": side != "query" and table}
            hits = server.alignments("search", {"query": queries, "target": targets, "translate": side, "cull": 0,
                                                "genetic_code": number, "composition": False, "hits_per_target": 1,
                                                "detail": "full"})
            assert len(hits) == len(queries) * len(targets)
            for hit in hits:
                pair = {"query": queries[hit["query_index"]], "target": targets[hit["target_index"]]}
                assert hit["score"] == max(aligner.score(first, second)
                                           for first in frames(pair["query"], tables["query"]).values()
                                           for second in frames(pair["target"], tables["target"]).values())
                covered = [residues(pair[name], hit, name, tables[name]) for name in pair]
                assert covered == [hit[f"aligned_{name}"].replace("-", "") for name in pair]
                assert aligner.score(*covered) == hit["score"]
                seen.add((hit["query_frame"], hit["target_frame"]))
    assert seen >= {each for frame in [1, 2, 3, -1, -2, -3] for each in [(frame, None), (None, frame)]}


def test_a_broken_gene_comes_back_in_pieces(server):
    rng = random.Random(7)
    table = CodonTable.unambiguous_dna_by_id[1]
    exons = ["".join(rng.choices(sorted(table.forward_table), k=60)) for _ in range(3)]
    locus = exons[0] + "A" + exons[1] + "".join(rng.choices("ACGT", k=2000)) + exons[2]
    protein = translate("".join(exons), table)
    for fields, side in [({"query": protein, "target": locus}, "query"),
                         ({"query": locus, "target": protein}, "target")]:
        assert [round(end / 60) for _, end in ranges(server.alignments("search", fields), side)] == [1, 2, 3]


if __name__ == "__main__":
    sys.exit(main(globals()))
