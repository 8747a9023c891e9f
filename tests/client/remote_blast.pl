# remote_blast.pl URL PROGRAM DATABASE FILE [NAME=VALUE...]: the alignments that BioPerl reads, as JSON.
use strict;
use warnings;
use Bio::Tools::Run::RemoteBlast;
use JSON::PP;

my ($url, $program, $database, $path, @more) = @ARGV;
die "not on loopback: $url" unless $url =~ m{^http://[^/]*127\.0\.0\.1:};
my $factory = Bio::Tools::Run::RemoteBlast->new(-prog => $program, -data => $database, map { split /=/ } @more);
$factory->set_url_base($url);
$factory->submit_blast($path) > 0 or die 'the search was refused';

my (@rows, @hits);
for my $rid ($factory->each_rid) {
    my $report = 0;
    $report = $factory->retrieve_blast($rid) until $report;
    die "the search failed: $report" unless ref $report;
    my $result = $report->next_result;
    while (my $hit = $result->next_hit) {
        push @hits, $hit->name;
        while (my $hsp = $hit->next_hsp) {
            push @rows, {
                range => [map { 0 + $_ } $hsp->range('query'), $hsp->range('hit')],
                strands => [$hsp->strand('query'), $hsp->strand('hit')],
                identities => 0 + $hsp->num_identical,
                lines => [$hsp->query_string, $hsp->hit_string],
                evalue => 0 + $hsp->evalue,
                hit => $hit->name,
            };
        }
    }
}
print encode_json({ hits => \@hits, rows => \@rows });
