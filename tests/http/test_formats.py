#!/usr/bin/python3
"""Other programs read alignd's results: samtools the SAM, Biopython the tables, pairs and matrices, and BLAST agrees
on bit scores. With --every-scoring, BLAST is asked about each scoring that has statistics, not one in eight."""
import gzip
import io
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import traceback
import urllib.request
from pathlib import Path

from Bio import Align, AlignIO, SearchIO, SeqIO
from Bio.Align import substitution_matrices
from Bio.Seq import reverse_complement

EXAMPLES = Path("/usr/share/doc/mmseqs2/example-data")
MODES = ["local", "global", "semiglobal", "overlap"]


class Server:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.log = self.folder / "log"
        program = Path(os.environ.get("ALIGND_BUILD", "build")) / "alignd"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [program, "--listen", "127.0.0.1:0", "--data-dir", self.folder / "data"], stderr=log
            )
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.url = None

    def await_ready(self):
        deadline = time.monotonic() + 300
        while self.process.poll() is None and time.monotonic() < deadline:
            if found := re.search(r"127\.0\.0\.1:[1-9]\d*", self.log.read_text()):
                self.url = "http://" + found[0]
                try:
                    return self.send("/readyz")
                except urllib.error.HTTPError:
                    pass
            time.sleep(0.1)
        sys.exit("the server did not start:\n" + self.log.read_text())

    def send(self, path, fields=None):
        body = fields and json.dumps(fields).encode()
        with self.opener.open(self.url + path, body, timeout=300) as response:
            return response.read().decode()

    def alignments(self, kind, fields):
        results = json.loads(self.send(f"/v1/{kind}", fields))["results"]
        return results if kind == "align" else [hit for result in results for hit in result["hits"]]

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name


def run(*command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, f"{command}: {done.stderr}"
    return done.stdout


def fasta(records):
    return "".join(f">{name}\n{letters}\n" for name, letters in records.items())


def mutate(rng, letters, alphabet, rate):
    changes = [lambda _: "", lambda letter: letter + rng.choice(alphabet)] + [lambda _: rng.choice(alphabet)] * 4
    return "".join(rng.choice(changes)(letter) if rng.random() < rate else letter for letter in letters)


def reads_and_references():
    """Reads from both strands, with N, ambiguity codes, lower case and U on the way."""
    rng = random.Random(1)
    references = {f"chr{i}": "".join(rng.choices("ACGTacgtNR", [20] * 4 + [3] * 4 + [2, 1], k=400)) for i in (1, 2)}
    reads = {}
    for i in range(24):
        start = rng.randrange(250)
        read = mutate(rng, rng.choice(list(references.values()))[start:start + 140], "ACGTN", 0.06)
        read = "".join(rng.choices("ACGT", k=i % 9)) + read
        read = reverse_complement(read) if i % 2 else read
        reads[f"run:7:{i}/1"] = read.replace("T", "U") if i % 5 == 0 else read
    return reads, references


def proteins(name, count):
    with gzip.open(EXAMPLES / name, "rt") as file:
        records = (record for record in SeqIO.parse(file, "fasta") if 100 < len(record) < 400)
        return {f"p{i}": str(record.seq) for i, record in zip(range(count), records) if "X" not in record.seq}


def dna_jobs():
    reads, references = reads_and_references()
    inputs = {"query": fasta(reads), "target": fasta(references), "strand": "both"}
    yield "search", inputs | {"top": 3, "hits_per_target": 2}
    for mode in MODES:
        yield "align", inputs | {"mode": mode}
    yield "align", inputs | {"preset": "emboss"}


def all_jobs():
    yield from dna_jobs()
    yield "search", {"query": fasta(proteins("QUERY.fasta.gz", 3)), "target": fasta(proteins("DB.fasta.gz", 30)),
                     "top": 10}


def sam_rows(text):
    return [line.split("\t") for line in text.splitlines() if not line.startswith("@")]


def test_samtools_calmd_agrees_with_nm(server):
    reads, references = reads_and_references()
    reference = server.write("reference.fa", fasta(references))
    qualities = {name: "".join(chr(35 + i % 40) for i in range(len(read))) for name, read in reads.items()}
    fastq = "".join(f"@{name}\n{read}\n+\n{qualities[name]}\n" for name, read in reads.items())
    for kind, fields in dna_jobs():
        text = server.send(f"/v1/{kind}?format=sam", fields | {"query": fastq})
        rows, path = sam_rows(text), server.write("result.sam", text)
        alignments = [each for each in server.alignments(kind, fields) if each["target_start"] and each["query_start"]]
        # calmd complains on standard error of each NM that it finds wrong, and run() refuses that.
        checked = sam_rows(run("samtools", "calmd", path, reference))
        assert [row[:12] for row in checked] == [row[:12] for row in rows]
        assert all(row[-1].startswith("MD:Z:") for row in checked if row[1] != "4")
        assert [(row[0], row[2], int(row[3]), bool(int(row[1]) & 16)) for row in rows if row[1] != "4"] == [
            (each["query"], each["target"], each["target_start"], each["strand"] == "-") for each in alignments
        ]
        # Each read has one primary record, which gives it back as it was sent.
        restored = subprocess.run(["samtools", "fastq", "-n", path], capture_output=True, text=True, check=True).stdout
        assert restored.split("\n")[1::4] == [read.upper().replace("U", "T") for read in reads.values()]
        assert restored.split("\n")[3::4] == list(qualities.values())


def test_samtools_reads_odd_names_proteins_and_unmapped_queries(server):
    names = ["*", "=x", "@a", "a b\tc", "a,b", "a(b", "a(b", "é", "n" * 300]
    for letters, stranger in [("ACGTTGCATT", "NNNN"), ("MKWVL*HEQ", "PPPP")]:
        records = [{"id": name, "sequence": letters} for name in names]
        fields = {"query": records + [stranger], "target": records}
        for kind in ["search", "align"]:
            path = server.write("result.sam", server.send(f"/v1/{kind}?format=sam", fields))
            rows = sam_rows(run("samtools", "view", path))
            assert len(rows) == len(names) ** 2 + 1 and rows[-1][1] == "4"
            assert len({row[2] for row in rows[:-1]}) == len(names)


def test_biopython_reads_tabular(server):
    # Biopython has no reading for NA, so these are the jobs that have statistics.
    for kind, fields in all_jobs():
        if fields.get("mode", "local") != "local" or "preset" in fields:
            continue
        results = SearchIO.parse(io.StringIO(server.send(f"/v1/{kind}?format=tsv", fields)), "blast-tab")
        found = {(hsp.query_id, hsp.hit_id, hsp.hit_start, hsp.query_start, hsp.hit_strand): hsp
                 for result in results for hsp in result.hsps}
        alignments = server.alignments(kind, fields)
        assert len(found) == len(alignments) > 20
        for each in alignments:
            strand = -1 if each["strand"] == "-" else 1
            hsp = found[each["query"], each["target"], each["target_start"] - 1, each["query_start"] - 1, strand]
            assert (hsp.query_end, hsp.hit_end, hsp.aln_span, hsp.mismatch_num, hsp.gapopen_num) == tuple(
                each[name] for name in ["query_end", "target_end", "length", "mismatches", "gap_opens"]
            )
            assert abs(hsp.ident_pct - 100 * each["identities"] / each["length"]) < 0.00051
            if kind == "search":
                assert abs(hsp.bitscore - each["bits"]) < 0.051 and abs(hsp.evalue / each["evalue"] - 1) < 0.0051


def test_biopython_reads_pairs(server):
    for kind, fields in all_jobs():
        fields = fields | {"detail": "full", "strand": "forward"}
        alignments = [each for each in server.alignments(kind, fields) if each["cigar"]]
        read = list(AlignIO.parse(io.StringIO(server.send(f"/v1/{kind}?format=pair", fields)), "emboss"))
        assert len(read) == len(alignments) > 20
        for pair, each in zip(read, alignments):
            assert [str(record.seq) for record in pair] == [each["aligned_query"], each["aligned_target"]]
            assert [pair.annotations[name] for name in ["score", "identity", "gaps"]] == [
                each[name] for name in ["score", "identities", "gaps"]
            ]


def test_biopython_places_pairs_on_both_strands(server):
    kind, fields = next(dna_jobs())
    alignments = server.alignments(kind, fields)
    read = list(Align.parse(io.StringIO(server.send(f"/v1/{kind}?format=pair", fields)), "emboss"))
    assert len(read) == len(alignments) and {each["strand"] for each in alignments} == {"+", "-"}
    for pair, each in zip(read, alignments):
        query = [each["query_start"] - 1, each["query_end"]]
        assert pair.coordinates[:, [0, -1]].tolist() == [
            query[::-1] if each["strand"] == "-" else query, [each["target_start"] - 1, each["target_end"]]
        ]


def test_matrices_are_biopythons(server):
    matrices = json.loads(server.send("/v1/matrices"))["matrices"]
    assert [matrix["name"] for matrix in matrices[9:]] == ["NCBI-BLOSUM80", "IUPAC"]
    for matrix in matrices[:9]:
        theirs = substitution_matrices.load(matrix["name"].replace("EDNAFULL", "NUC.4.4"))
        letters = matrix["letters"].replace("U", "T")
        assert set(letters) == set(theirs.alphabet)
        assert matrix["scores"] == [[theirs[row][column] for column in letters] for row in letters]


def blast_hits(server, program, fields, *options):
    files = ["-query", server.write("q.fa", fields["query"]), "-subject", server.write("t.fa", fields["target"])]
    for report in json.loads(run(*program, *files, "-outfmt", 15, *options))["BlastOutput2"]:
        for search in report["report"]["results"]["bl2seq"]:
            for hit in search["hits"]:
                yield (search["query_title"], hit["description"][0]["title"]), hit["hsps"][0]


def compare_bits(server, program, fields, *options):
    """Returns the differences in bits, where BLAST finds the same alignment."""
    fields = fields | {"top": 1000, "hits_per_target": 1, "composition": False}
    ours = {(hit["query"], hit["target"]): hit for hit in server.alignments("search", fields)}
    differences = []
    for pair, hsp in blast_hits(server, program, fields, *options):
        hit = ours[pair]
        ends = [hsp["query_from"], hsp["query_to"], *sorted([hsp["hit_from"], hsp["hit_to"]])]
        if ends == [hit[name] for name in ["query_start", "query_end", "target_start", "target_end"]]:
            if hsp["score"] == hit["score"]:
                differences.append(abs(hsp["bit_score"] - hit["bits"]))
    assert differences and max(differences) < 0.1, (options, differences)
    return differences


BLASTP = ["blastp", "-comp_based_stats", 0, "-seg", "no"]
BLASTN = ["blastn", "-task", "blastn", "-dust", "no"]


def test_bits_are_blastps(server):
    fields = {"query": fasta(proteins("QUERY.fasta.gz", 10)), "target": fasta(proteins("DB.fasta.gz", 600))}
    differences = compare_bits(server, BLASTP, fields)
    print(f"# {len(differences)} alignments, at most {max(differences):.4f} bits apart")
    assert len(differences) > 30


def scorings_with_statistics():
    """As the manual lists them."""
    table = Path("docs/scoring.md").read_text().split("These scorings have them")[1]
    for names, costs in re.findall(r"^\| (.*) \| (\d.*) \|$", table, re.M):
        for name in names.split(", "):
            scores = re.fullmatch(r"DNA (.*)/(.*)", name)
            substitution = {"match": int(scores[1]), "mismatch": int(scores[2])} if scores else {"matrix": name}
            for least, most, extend in re.findall(r"(\d+)(?:-(\d+))?/(\d+)", costs):
                for opening in range(int(least), int(most or least) + 1):
                    yield substitution | {"gap_open": opening, "gap_extend": int(extend)}


def test_bits_are_blasts_under_other_scorings(server):
    rng = random.Random(2)
    scorings = list(scorings_with_statistics())
    assert len(scorings) > 100
    for scoring in scorings[::1 if "--every-scoring" in sys.argv else 8]:
        options = ["-gapopen", scoring["gap_open"] - scoring["gap_extend"], "-gapextend", scoring["gap_extend"]]
        if scoring.get("matrix", "EDNAFULL") == "EDNAFULL":
            program, alphabet = BLASTN, "ACGT"
            options += ["-reward", scoring.get("match", 5), "-penalty", scoring.get("mismatch", -4)]
        else:
            program, alphabet = BLASTP, "ARNDCQEGHILKMFPSTWYV"
            options += ["-matrix", scoring["matrix"].removeprefix("NCBI-")]
        query = "".join(rng.choices(alphabet, k=150))
        targets = {f"t{i}": mutate(rng, query[:30 + 15 * i], alphabet, 0.03) for i in range(8)}
        compare_bits(server, program, scoring | {"query": fasta({"q": query}), "target": fasta(targets)}, *options)
    print(f"# {len(scorings)} scorings have statistics")


def main(names):
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        try:
            server.await_ready()
            for name, test in [item for item in names.items() if item[0].startswith("test_")]:
                try:
                    test(server)
                    print(f"ok - {name}", flush=True)
                except Exception:
                    failures += 1
                    print(f"{traceback.format_exc()}not ok - {name}", flush=True)
        finally:
            server.process.terminate()
            server.process.wait()
    return failures != 0


if __name__ == "__main__":
    sys.exit(main(globals()))
