#!/usr/bin/python3
"""The formats that stand in for BLAST's, and those of the steps after a search, checked by BLAST+, Biopython and
bcftools; and that a stored job gives each of them as the direct request does."""
import io
import json
import random
import re
import subprocess
import sys
import urllib.error
import urllib.request
import warnings
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from Bio import SearchIO, SeqIO
from Bio.Blast import NCBIXML
from Bio.Seq import reverse_complement, translate

sys.dont_write_bytecode = True
from test_formats import dna_jobs, fasta, main, mutate, run  # noqa: E402

BLAST_COLUMNS = """qseqid sseqid qstart qend sstart send qseq sseq qacc qaccver qlen sacc saccver slen stitle score
    length pident nident mismatch positive ppos gapopen gaps qframe sframe frames sstrand qcovs qcovhsp btop""".split()
UNMASKED = ["-comp_based_stats", 0, "-seg", "no"]
PROGRAMS = {
    "blastn": ("dna", "dna", {}, ["-task", "blastn", "-dust", "no"]),
    "blastp": ("protein", "protein", {}, UNMASKED),
    "blastx": ("dna", "protein", {}, UNMASKED),
    "tblastn": ("protein", "dna", {}, UNMASKED),
    # tblastx has no gaps.
    "tblastx": ("dna", "dna", {"translate": "both", "gap_open": 100, "gap_extend": 10}, ["-seg", "no"]),
}


def call(server, path, body=None, method=None):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    try:
        response = server.opener.open(urllib.request.Request(server.url + path, data, method=method), timeout=300)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read(), response.headers.get_all("Alignd-Warning", [])


def finished_job(server, kind, fields):
    job = json.loads(server.send("/v1/jobs", fields | {"kind": kind}))
    job = json.loads(server.send(f"/v1/jobs/{job['id']}?wait=200"))
    assert job["state"] == "succeeded", job
    return job


def random_dna(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def genes():
    """Queries and targets in both alphabets. Each query is two stretches of a gene, on either strand, in any frame."""
    rng = random.Random(3)
    codons = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT" if translate(a + b + c) != "*"]
    sides = {(side, alphabet): {} for side in ("query", "target") for alphabet in ("dna", "protein")}
    for i in range(18):
        gene = rng.choices(codons, k=260)
        copy = mutate(rng, gene[170:] + gene[:90], codons, 0.05)
        titles = {"query": f"sp|Q{10000 + i}.1|Q{i}_MOUSE a query",
                  "target": [f"sp|P{20000 + i}.2|T{i}_HUMAN a gene", f"t{i}.1", f"gnl|lab|{i}x third"][i % 3]}
        for side, letters, is_minus in ("query", copy, i % 2), ("target", "".join(gene), i % 4 > 1):
            dna = random_dna(rng, rng.randrange(3, 9)) + letters + random_dna(rng, rng.randrange(3, 9))
            sides[side, "protein"][titles[side]] = translate(letters)
            sides[side, "dna"][titles[side]] = reverse_complement(dna) if is_minus else dna
    return sides


def blast_and_request(server, program, output):
    query_alphabet, target_alphabet, fields, options = PROGRAMS[program]
    sides = genes()
    fields = fields | {"query": fasta(sides["query", query_alphabet]),
                       "target": fasta(sides["target", target_alphabet])}
    database = server.write(program, fields["target"])
    run("makeblastdb", "-in", database, "-parse_seqids", "-dbtype", "nucl" if target_alphabet == "dna" else "prot")
    theirs = run(program, "-query", server.write("q.fa", fields["query"]), "-db", database, "-parse_deflines",
                 "-evalue", 1e-12, "-outfmt", output, *options)
    return theirs, fields | {"hits_per_target": 30, "max_evalue": 1e-12, "composition": False}


def test_columns_are_blasts(server):
    for program in PROGRAMS:
        text, fields = blast_and_request(server, program, "6 " + " ".join(BLAST_COLUMNS))
        theirs = {tuple(line.split("\t")[:8]): line.split("\t") for line in text.splitlines()}
        text = server.send("/v1/search?format=tsv&header=true&columns=" + ",".join(BLAST_COLUMNS), fields)
        header, *rows = [line.split("\t") for line in text.splitlines()]
        ours = {tuple(row[:8]): row for row in rows}
        assert header == BLAST_COLUMNS
        # qcovs depends on a target's other hits too.
        unlike = {key[:2] for key in ours.keys() ^ theirs.keys()}
        same = ours.keys() & theirs.keys()
        for key in same:
            for name, mine, blasts in zip(header, ours[key], theirs[key]):
                # BLAST 2.12 gives a translated hit no strand, and 2.16 its frame's.
                if name == "sstrand" and blasts == "N/A" and program in ("tblastn", "tblastx"):
                    blasts = "minus" if int(theirs[key][header.index("sframe")]) < 0 else "plus"
                assert mine == blasts or name == "qcovs" and key[:2] in unlike, (program, name, mine, blasts, key)
        print(f"# {program}: {len(same)} alignments, {len({key[:2] for key in same} - unlike)} targets alike")
        assert len(same) > 10


def element_paths(element, above=""):
    return {f"{above}/{element.tag}"}.union(*(element_paths(child, f"{above}/{element.tag}") for child in element))


def xml_hsps(text):
    return {(hit.hit_id, hsp.query_start, hsp.sbjct_start, hsp.query, hsp.sbjct):
            (record.application, record.query_length, hit.accession, hit.hit_def, hit.length, hsp.query_end,
             hsp.sbjct_end, hsp.score, hsp.frame, hsp.identities, hsp.positives, hsp.gaps, hsp.align_length, hsp.match)
            for record in NCBIXML.parse(io.StringIO(text)) for hit in record.alignments for hsp in hit.hsps}


def test_xml_is_blasts(server):
    for program in PROGRAMS:
        theirs, fields = blast_and_request(server, program, 5)
        ours = server.send("/v1/search?format=blast-xml", fields)
        assert element_paths(ElementTree.fromstring(ours)) == element_paths(ElementTree.fromstring(theirs))
        mine, blasts = xml_hsps(ours), xml_hsps(theirs)
        same = mine.keys() & blasts.keys()
        assert len(same) > 10, program
        for key in same:
            assert mine[key] == blasts[key], (mine[key], blasts[key])
        read = [hsp for result in SearchIO.parse(io.StringIO(ours), "blast-xml") for hsp in result.hsps]
        assert sorted((hsp.query_id, hsp.hit_id, hsp.hit_start + 1, hsp.hit_end, hsp.evalue) for hsp in read) == sorted(
            tuple(hit[name] for name in ["query", "target", "target_start", "target_end", "evalue"])
            for hit in server.alignments("search", fields))


def test_paf_and_fasta_agree_with_json(server):
    for kind, fields in dna_jobs():
        hits = server.alignments(kind, fields | {"detail": "full"})
        rows = [line.split("\t") for line in server.send(f"/v1/{kind}?format=paf", fields).splitlines()]
        assert [row[:11] + row[-1:] for row in rows] == [[str(value) for value in (
            hit["query"], hit["query_length"], hit["query_start"] - 1, hit["query_end"], hit["strand"], hit["target"],
            hit["target_length"], hit["target_start"] - 1, hit["target_end"], hit["identities"], hit["length"],
            "cg:Z:" + hit["cigar"])] for hit in hits if hit["query_start"] and hit["target_start"]]
        records = SeqIO.parse(io.StringIO(server.send(f"/v1/{kind}?format=fasta", fields)), "fasta")
        assert [(record.id, str(record.seq)) for record in records] == [
            (f"{hit['target']}:{hit['target_start']}-{hit['target_end']}" + ":-" * (hit["strand"] == "-"),
             (reverse_complement if hit["strand"] == "-" else str)(hit["aligned_target"].replace("-", "")))
            for hit in hits if hit["target_start"]]


def check_vcf(server, kind, fields, references):
    """Returns the records, and a function that gives a sample's consensus of each reference."""
    reference = server.write("reference.fa", fasta(references))
    run("samtools", "faidx", reference)
    text = server.send(f"/v1/{kind}?format=vcf", fields | {"target": fasta(references)})
    records = [line.split("\t") for line in text.splitlines() if line[0] != "#"]
    path = server.write("result.vcf", text)
    normal = subprocess.run(["bcftools", "norm", "--check-ref", "e", "-f", reference, path],
                            capture_output=True, text=True, check=True).stdout
    assert [line.split("\t") for line in normal.splitlines() if line[0] != "#"] == records
    run("bcftools", "view", "-Oz", "-o", f"{path}.gz", path)
    run("bcftools", "index", "-f", f"{path}.gz")

    def consensus(sample):
        done = subprocess.run(["bcftools", "consensus", "-s", sample, "-H", "1", "-f", reference, f"{path}.gz"],
                              capture_output=True, text=True, check=True)
        assert "overlaps" not in done.stderr, done.stderr
        return {record.id: str(record.seq) for record in SeqIO.parse(io.StringIO(done.stdout), "fasta")}

    return records, consensus


def test_bcftools_rebuilds_lambda_from_the_vcf(server):
    rng = random.Random(4)
    genome = str(SeqIO.read("api/web/example-lambda.fasta", "fasta").seq)
    strain = genome[:50] + mutate(rng, genome[50:20000], "ACGT", 0.01) + random_dna(rng, 30) + genome[20000:30000] + \
        mutate(rng, genome[30040:-50], "ACGT", 0.01) + genome[-50:]
    fields = {"query": fasta({"strain": reverse_complement(strain)}), "strand": "both"}
    records, consensus = check_vcf(server, "align", fields, {"lambda": genome})
    assert len(records) > 250 and consensus("strain") == {"lambda": strain}


def test_vcf_is_normal_in_repeats_and_at_the_ends(server):
    """Few letters and many edits, so that gaps move far and run into one another."""
    rng = random.Random(5)
    references = {f"r{i}": "".join(rng.choices("AC" + "G" * (i % 2), k=rng.randrange(12, 60))) for i in range(40)}
    queries = {f"q{i}": mutate(rng, references[f"r{i}"], "ACT", 0.3) for i in range(6)}
    for scoring in {}, {"match": 1, "mismatch": -4, "gap_open": 1, "gap_extend": 1}:
        fields = scoring | {"query": fasta(queries), "mode": "global", "alphabet": "dna", "strand": "forward"}
        records, consensus = check_vcf(server, "align", fields, references)
        assert len(records) > 500
        for name, letters in queries.items():
            assert consensus(name) == dict.fromkeys(references, letters)


def test_vcf_has_no_call_where_nothing_aligns(server):
    rng = random.Random(6)
    left, repeat, middle, right = (random_dna(rng, 100) for _ in range(4))
    other = {"A": "C", "C": "G", "G": "T", "T": "A"}

    def change(letters, at, letter=None):
        return letters[:at] + (letter or other[letters[at]]) + letters[at + 1:]

    genome = left + repeat + middle + change(repeat, 50) + right
    queries = {"whole": change(change(genome, 20), 480), "start": change(left, 20, other[other[genome[20]]]),
               "masked": change(genome, 480, "N"), "stranger": "N" * 40, "one copy": repeat}
    records, _ = check_vcf(server, "search", {"query": fasta(queries), "hits_per_target": 3, "alphabet": "dna"},
                           {"g": genome})
    alleles = sorted([other[genome[20]], other[other[genome[20]]]])
    # The copies of the repeat align with each other too, and must not be taken for differences.
    assert [record[1:2] + record[3:5] + record[9:] for record in records] == [
        ["21", genome[20], ",".join(alleles), *(str(1 + alleles.index(queries[q][20])) for q in ("whole", "start")),
         "0", ".", "."],
        ["481", genome[480], other[genome[480]], "1", ".", ".", ".", "."],
    ]


ODD_IDS = ["a\x1b[2Jb", "#c", "=1+1", "x<y>&\"z\"", "]]>--", "t\tu v", "\x07\x7f\u009b", "é\uffff", "same", "same"]


def test_ids_and_titles_stay_text(server):
    letters = random_dna(random.Random(7), 60)
    records = [{"id": name, "description": name, "sequence": mutate(random.Random(i), letters, "ACGT", 0.05)}
               for i, name in enumerate(ODD_IDS)]
    fields = {"query": records[:-1] + [{"id": "no\x1bletters", "sequence": ""}], "target": records}
    texts = {}
    for name in ["tsv&columns=std,stitle,sacc,qtitle", "sam", "pair", "paf", "fasta", "blast-xml", "blast-text", "vcf",
                 "a3m", "stockholm"]:
        status, body, said = call(server, f"/v1/{'align' if name == 'vcf' else 'search'}?format={name}", fields)
        texts[name.split("&")[0]] = body.decode()
        assert status == 200 and said and not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", body.decode() + "".join(said))
    for cells in (line.split("\t") for line in texts["tsv"].splitlines()):
        assert len(cells) == 15 and not any(cell[0] in "#=+-@\"" for cell in cells)
    assert {len(line.split("\t")) for line in texts["paf"].splitlines()} == {16}
    hit_ids = {element.text for element in ElementTree.fromstring(texts["blast-xml"]).iter("Hit_id")}
    assert {"x<y>&\"z\"", "]]>--"} < hit_ids
    path = server.write("odd.vcf", texts["vcf"])
    assert len(run("bcftools", "query", "-l", path).split()) == len(ODD_IDS) - 1
    assert len(set(run("bcftools", "query", "-f", "%CHROM\n", path).split())) == len(ODD_IDS)
    bed = server.send("/v1/match?format=bed", {"patterns": ["A"], "target": records, "max_positions": 1000})
    assert bed and not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", bed)


def test_searchio_reads_targets_that_share_an_id(server):
    letters = random_dna(random.Random(8), 90)
    targets = [{"id": name, "sequence": letters[:length]} for name, length in [("a", 90), ("b", 70), ("a", 50)]]
    for kind in "search", "align":
        fields = {"query": letters, "target": targets}
        result = SearchIO.read(io.StringIO(server.send(f"/v1/{kind}?format=tsv", fields)), "blast-tab")
        assert [(hit.id, [hsp.aln_span for hsp in hit]) for hit in result] == [("a", [90, 50]), ("b", [70])]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # It renames the second "a".
            result = SearchIO.read(io.StringIO(server.send(f"/v1/{kind}?format=blast-xml", fields)), "blast-xml")
        assert [hit.seq_len for hit in result] == [90, 50, 70]


def test_warnings_come_with_every_format(server):
    letters = random_dna(random.Random(9), 60)
    fields = {"query": f">q\n{letters}\n>empty--one\n", "target": letters}
    wanted = json.loads(server.send("/v1/search", fields))["warnings"]
    job = finished_job(server, "search", fields)
    assert len(wanted) == 1 and job["warnings"] == wanted
    for name in job["formats"]:
        status, body, said = call(server, f"/v1/search?format={name}", fields)
        assert status == 200 and said == wanted
        has_comments = name in ["json", "sam", "pair", "blast-xml", "blast-text", "vcf", "stockholm"]
        assert (b"no letters" in body) == has_comments, name
    # A proxy drops an answer whose headers pass a few kilobytes.
    fields["query"] += "".join(f">{'é' * 200}{i}\n" for i in range(30))
    said = call(server, "/v1/search?format=tsv", fields)[2]
    assert len("".join(said)) < 3000 and said[-1].startswith(f"and {32 - len(said)} more"), said


def without_stats(answer):
    return answer[0], re.sub(rb',"stats":.*', b"", answer[1]), answer[2]


def test_a_stored_job_gives_every_format_without_its_dataset(server):
    sides = genes()
    dna = {"query": fasta(sides["query", "dna"]).replace("T\n", "U\n") + ">empty\n", "target": {"dataset": "dna"}}
    protein = {"query": fasta(sides["query", "protein"]), "target": {"dataset": "protein"}}
    jobs = [("search", dna), ("search", protein | {"detail": "full"}), ("search", protein | {"detail": "score"}),
            ("align", dna | {"mode": "overlap", "preset": "emboss"}), ("align", protein), ("gapmis", dna),
            ("gapmis", protein | {"pairing": "best", "detail": "score"}), ("search", dna | {"min_score": 10000}),
            ("search", dna | {"translate": "both", "detail": "full"}), ("search", protein | {"target": dna["target"]}),
            ("search", protein | {"iterations": 3}), ("search", dna | {"iterations": 2}),
            ("match", {"patterns": ["GATC"], "target": dna["target"], "max_positions": 3})]
    choices = ["json", "sam", "pair", "bed", "fasta", "blast-xml", "blast-text", "paf", "vcf", "a3m", "stockholm",
               "tsv", "tsv&header=true", "tsv&columns=bias,cigar,scovs,dataset," + ",".join(BLAST_COLUMNS)]
    for name in "dna", "protein":
        assert call(server, f"/v1/datasets/{name}", fasta(sides["target", name]).encode(), "PUT")[0] == 201
    direct = [[call(server, f"/v1/{kind}?format={choice}", fields) for choice in choices] for kind, fields in jobs]
    stored = [finished_job(server, kind, fields) for kind, fields in jobs]
    assert call(server, "/v1/datasets/dna", method="DELETE")[0] == 204
    assert call(server, "/v1/datasets/protein", b">other\nMKVLE\n", "PUT")[0] == 200
    for job, answers in zip(stored, direct):
        assert sorted(job["formats"]) == sorted(name for name, each in zip(choices[:12], answers) if each[0] == 200)
        for choice, wanted in zip(choices, answers):
            found = call(server, f"/v1/jobs/{job['id']}/result?format={choice}")
            assert without_stats(found) == without_stats(wanted), (job["request"], choice, found[1][:300])
    assert len(list((server.folder / "data" / "sets").iterdir())) == 1
    for choice, text in [("blast-xml", b"_db>dna</"), ("blast-text", b"base: dna"), ("tsv&columns=dataset", b"dna")]:
        assert text in call(server, f"/v1/jobs/{stored[0]['id']}/result?format={choice}")[1]
    assert stored[1]["request"] == {"settings": {"detail": "full"}, "inputs": {
        side: name | {"first_ids": [title.split()[0] for title in list(sides[side, "protein"])[:3]], "sequences": 18,
                      "letters": sum(map(len, sides[side, "protein"].values()))}
        for side, name in [("query", {}), ("target", {"dataset": "protein"})]}}


def stored_sam(server, fields):
    """The SAM of a job, its warnings, and the bytes that the job added to the documents."""
    def size():
        return sum(path.stat().st_size for path in Path(server.folder, "data", "documents").iterdir())

    before = size()
    job = finished_job(server, "search", fields)
    return *call(server, f"/v1/jobs/{job['id']}/result?format=sam")[1:], size() - before


def test_stored_jobs_are_small(server):
    rng = random.Random(10)
    contig = random_dna(rng, 20000)
    fields = {"query": contig, "target": [contig[19 * i:][:20] for i in range(1000)], "top": 1000}
    sam, said, size = stored_sam(server, fields)
    assert sam.decode() == server.send("/v1/search?format=sam", fields) and len(sam) > 2e7 and size < 300000

    # Ids that do not compress are not kept, but for those of targets with hits.
    reads = {f"{rng.getrandbits(512):x}": random_dna(rng, 30) for _ in range(40000)}
    fields = {"query": next(iter(reads.values())), "target": fasta(reads), "top": 1}
    sam, said, size = stored_sam(server, fields)
    lines, direct = sam.decode().splitlines(), server.send("/v1/search?format=sam", fields).splitlines()
    assert size == 0 and "only the targets with hits" in said[0]
    assert lines == [*direct[:2], direct[-2], "@CO\tWarning: " + said[0], direct[-1]]


def test_refusals_say_what_would_work(server):
    dna, protein = {"query": "ACGTTGCATT", "target": "ACGTTGCATT"}, {"query": "MKWVLHEQ", "target": "MKWVLHEQ"}
    for path, fields, words in [
        ("search?format=tsv&columns=qseqid,staxids", dna, 'no column "staxids"; columns has std qseqid sseqid'),
        ("search?format=tsv&columns=,", dna, "columns is empty"),
        ("search?format=tsv&columns=" + "std," * 6, dna, "more than 64"),
        ("search?columns=std", dna, "columns goes with format tsv"),
        ("search?format=tsv&header=yes", dna, "true or false"),
        ("match?format=tsv&header=true", {"patterns": ["A"], "target": "ACGT"}, "table is fixed"),
        ("search?format=vcf", protein, "vcf is for DNA"),
        ("align?format=blast-xml", dna | {"mode": "global"}, "needs E-values"),
        *((f"search?format={name}", dna | {"translate": "both"}, f"{name} cannot hold a translated alignment")
          for name in ["sam", "pair", "paf", "vcf"]),
    ]:
        status, body, _ = call(server, "/v1/" + path, fields)
        assert status == 422 and words in json.loads(body)["detail"], (path, body)


if __name__ == "__main__":
    sys.exit(main(globals()))
