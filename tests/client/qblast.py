"""qblast.py URL PASSWORD PROGRAM DATABASE FILE [NAME=VALUE...]: the alignments that Biopython reads, as JSON."""
import io
import json
import sys
from pathlib import Path

from Bio import SearchIO
from Bio.Blast import NCBIWWW, NCBIXML

url, password, program, database, path, *more = sys.argv[1:]
assert url.startswith("http://127.0.0.1:")
options = dict(option.split("=", 1) for option in more)
text = NCBIWWW.qblast(program, database, Path(path).read_text(), url_base=url, password=password, **options).read()
titles = [hit.title for record in NCBIXML.parse(io.StringIO(text)) for hit in record.alignments]
rows = [
    [result.id, hit.id, hsp.query_start + 1, hsp.query_end, hsp.hit_start + 1, hsp.hit_end, hsp.ident_num,
     str(hsp.query.seq), str(hsp.hit.seq)]
    for result in SearchIO.parse(io.StringIO(text), "blast-xml") for hit in result for hsp in hit
]
json.dump({"titles": titles, "rows": rows}, sys.stdout)
