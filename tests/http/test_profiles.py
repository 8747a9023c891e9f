#!/usr/bin/python3
"""Profile search beside HMMER, and its multiple alignments in the programs that read them."""
import gzip
import io
import json
import os
import random
import subprocess
import sys
from pathlib import Path

from Bio import AlignIO, SeqIO
from Bio.Seq import reverse_complement, translate

sys.dont_write_bytecode = True
from test_formats import EXAMPLES, Server, fasta, main, mutate, run  # noqa: E402
from test_reports import call, finished_job, genes  # noqa: E402

GLOBINS = Path("/usr/share/doc/hmmer/examples/tutorial/globins4.sto")
BUILD = Path(os.environ.get("ALIGND_BUILD", "build"))


def example_proteins(server: Server) -> Path:
    path = server.folder / "proteins.fa"
    if not path.exists():
        path.write_bytes(gzip.decompress((EXAMPLES / "DB.fasta.gz").read_bytes()))
        assert call(server, "/v1/datasets/proteins", path.read_bytes(), "PUT")[0] == 201
    return path


def targets_of(server: Server, fields: dict) -> set[str]:
    return {hit["target"] for hit in server.alignments("search", fields)}


def hmmsearch(server: Server, stockholm: Path, evalue: float) -> set[str]:
    model, table = server.folder / "family.hmm", server.folder / "family.tbl"
    run("hmmbuild", "--cpu", 1, model, stockholm)
    run("hmmsearch", "--cpu", 1, "-E", evalue, "--tblout", table, model, example_proteins(server))
    return {line.split()[0] for line in table.read_text().splitlines() if line[0] != "#"}


def test_the_globins_find_what_hmmsearch_finds(server):
    wanted = hmmsearch(server, GLOBINS, 1e-5)
    fields = {"query_alignment": GLOBINS.read_text(), "target": {"dataset": "proteins"}, "max_evalue": 1e-5}
    found = targets_of(server, fields)
    assert wanted and wanted <= found <= hmmsearch(server, GLOBINS, 1), (wanted - found, found - wanted)

    # What comes out serves as a family again, for either program.
    for name in "a3m", "stockholm":
        text = server.send(f"/v1/search?format={name}", fields | {"iterations": 2})
        assert targets_of(server, fields | {"query_alignment": text}) >= wanted
    assert hmmsearch(server, server.write("found.sto", text), 1e-5) >= wanted


def test_each_format_of_an_alignment_gives_the_same_hits(server):
    family = AlignIO.read(GLOBINS, "stockholm")
    fields = {"target": fasta({row.id: row.seq.replace("-", "") for row in family})}
    wanted = server.send("/v1/search?format=tsv", fields | {"query_alignment": GLOBINS.read_text()})
    assert len(wanted.splitlines()) == 4
    for name in "fasta", "clustal", "stockholm":
        assert server.send("/v1/search?format=tsv", fields | {"query_alignment": format(family, name)}) == wanted

    assert call(server, "/v1/datasets/globins?type=text", GLOBINS.read_bytes(), "PUT")[0] == 201
    assert server.send("/v1/search?format=tsv", fields | {"query_alignment": {"dataset": "globins"}}) == wanted
    zipped, targets = server.folder / "globins.sto.gz", server.write("globins.fa", fields["target"])
    zipped.write_bytes(gzip.compress(GLOBINS.read_bytes()))
    assert run(BUILD / "alignd", "run", "search", "--query-alignment", zipped, targets) == wanted
    assert subprocess.check_output([BUILD / "alignctl", "search", "--query-alignment", zipped, targets], text=True,
                                   env=os.environ | {"ALIGND_URL": server.url}) == wanted


def test_a_stored_job_keeps_its_rounds(server):
    example_proteins(server)
    fields = {"query_alignment": GLOBINS.read_text(), "target": {"dataset": "proteins"}, "iterations": 3}
    direct = json.loads(server.send("/v1/search", fields))
    job = finished_job(server, "search", fields)
    assert json.loads(server.send(f"/v1/jobs/{job['id']}/result"))["results"] == direct["results"]
    assert direct["results"][0]["rounds"] > 1 and "query_alignment" in job["request"]["inputs"]
    assert direct["stats"]["cells_computed"] == direct["results"][0]["rounds"] * direct["stats"]["cells"]


def letters_of_row(name: str, targets: dict[str, str], is_translated: bool) -> str:
    target, positions = name.rsplit("/", 1)
    first, last = (int(word.split(".")[0]) for word in positions.split("-"))
    letters = targets[target][first - 1:last] if first < last else reverse_complement(targets[target][last - 1:first])
    return translate(letters).replace("*", "X") if is_translated else letters


def test_rows_hold_the_letters_that_their_names_say(server):
    sides = genes()
    for query, target in [(a, b) for a in ("dna", "protein") for b in ("dna", "protein")]:
        targets = {title.split()[0]: letters for title, letters in sides["target", target].items()}
        fields = {"query": fasta(sides["query", query]), "target": fasta(targets)}
        stockholm = server.send("/v1/search?format=stockholm", fields)
        a3m = SeqIO.parse(io.StringIO(server.send("/v1/search?format=a3m", fields)), "fasta")
        rows = 0
        for family in AlignIO.parse(io.StringIO(stockholm), "stockholm"):
            for index, (row, same) in enumerate(zip(family, a3m)):
                letters = str(row.seq).replace("-", "")
                assert (row.id, letters) == (same.id, str(same.seq).replace("-", ""))
                assert sum(not each.islower() for each in same.seq) == len(family[0].seq.replace("-", ""))
                is_translated = (query, target) == ("protein", "dna")
                assert not index or letters.upper() == letters_of_row(row.id, targets, is_translated)
                rows += index > 0
        assert rows == len(server.alignments("search", fields)) > 30
        run("hmmbuild", "--cpu", 1, "--hand", server.folder / "all.hmm", server.write("all.sto", stockholm))


def test_a_dna_family_is_found_across_a_circles_origin(server):
    rng = random.Random(4)
    element = "".join(rng.choices("ACGT", k=200))
    copies = [mutate(rng, element, "ACGT", 0.15) for _ in range(6)]
    spacer = "".join(rng.choices("ACGT", k=3000))
    circle = copies[0][100:] + spacer + reverse_complement(copies[1]) + spacer[::-1] + copies[0][:100]
    fields = {"query": element, "target": [circle] + copies[2:], "circular": True, "iterations": 3}
    hits = [hit for hit in server.alignments("search", fields) if hit["target_index"] == 0]
    assert sorted((hit["strand"], hit["target_end"] < hit["target_start"], hit["round"]) for hit in hits) == \
        [("+", True, 1), ("-", False, 1)]


if __name__ == "__main__":
    sys.exit(main(globals()))
