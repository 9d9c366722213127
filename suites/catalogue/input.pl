# Prints the catalogue's inputs, the same every time: perl input.pl KIND COUNT [SEED]
use strict;
use warnings;

my ($kind, $count, $seed) = @ARGV;
srand($seed // 1);
binmode STDOUT;

my @syllables = qw(the in re on at er an con de st ing ly pro ter ma ti ex al or ed);
my @words = map { join '', map { $syllables[rand @syllables] } 0 .. rand 3 } 1 .. 5000;

# A few words are common, and most are rare.
sub word { return $words[@words**rand() - 1] }
sub words { return join ' ', map { word() } 0 .. $_[0] * rand() }

# Shapes with grain, which move with the frame.
sub shade {
    my ($x, $y, $frame) = @_;
    return int(110 + 60 * sin(($x + 3 * $frame) / 41) * cos($y / 29) + 40 * (($x >> 5 ^ $y >> 6) & 1) + rand 9);
}

sub picture {
    my ($width, $height, $frame, $channels) = @_;
    for my $y (1 .. $height) {
        print pack 'C*', map { my $x = $_; map { shade($x + 17 * $_, $y, $frame) } 1 .. $channels } 1 .. $width;
    }
}

my %kinds = (
    text => sub { print ucfirst(words(14)), ".\n" for 1 .. $count },
    log  => sub {
        printf "10.0.%d.%d - %s [%d] \"GET /%s/%s.html HTTP/1.1\" %d %d\n", rand 16, rand 256, word(),
          1700000000 + $_, word(), word(), (200, 200, 200, 304, 404, 500)[rand 6], rand 50000
          for 1 .. $count;
    },
    pairs => sub { printf "%s-%d\n%s\n", word(), $_, words(8) for 1 .. $count },
    xml   => sub {
        print "<catalogue>\n";
        printf "<book id='b%d' year='%d'><author>%s</author><title>%s</title><price>%d</price></book>\n",
          $_, 1950 + rand 70, word(), words(6), rand 90
          for 1 .. $count;
        print "</catalogue>\n";
    },
    ppm => sub { print "P6\n$count $count\n255\n"; picture($count, $count, 0, 3) },
    y4m => sub {
        print "YUV4MPEG2 W320 H192 F25:1 Ip A1:1 C420jpeg\n";
        for my $frame (1 .. $count) { print "FRAME\n"; picture(320, 288, $frame, 1) }
    },
    wav => sub {
        my $samples = 44100 * $count;
        print pack 'a4Va8VvvVVvva4V', 'RIFF', 36 + 4 * $samples, 'WAVEfmt ', 16, 1, 2, 44100, 176400, 4, 16,
          'data', 4 * $samples;
        for my $at (1 .. $samples) {
            my $phase = $at * (3 + ($at >> 13) * 7 % 11) / 100;
            my $tone  = (6000 * sin($phase) + 2500 * sin(3 * $phase)) * (1 - $at % 8192 / 9000);
            print pack 's<2', $tone + rand 200, 0.7 * $tone + rand 200;
        }
    },
    asm => sub {
        print "bits 64\n%macro mix 2\nadd %1, %2\nrol %1, 7\nxor %2, %1\n%endmacro\n";
        printf "f%d: mov rax, [rdi + %d]\nmix rax, rsi\npaddw xmm%d, [rsi]\njz f%d\nret\n", $_, rand 4096, rand 8,
          1 + rand $_
          for 1 .. $count;
    },
    scanner => sub {
        print "%option noyywrap caseless\n%%\n";
        printf "%s_%s[0-9]* return %d;\n", $words[rand @words], $words[rand @words], $_ for 1 .. $count;
        print "[a-z_][a-z0-9_]* return 0;\n";
    },
    grammar => sub {
        print '%token NAME ', join(' ', map { "KEY$_ OP$_" } 1 .. $count), "\n%%\nall: | all e1 ';';\n";
        printf "e$_: e$_ OP$_ e%d | KEY$_ '(' e1 ')' | e%1\$d;\n", $_ + 1 for 1 .. $count;
        printf "e%d: NAME | '(' e1 ')';\n", $count + 1;
    },
    machine => sub {
        print "%%{ machine scan; main := |*\n";
        printf "/%s_%s/i digit* => { found(%d); };\n", $words[rand @words], $words[rand @words], $_ for 1 .. $count;
        print "alnum+; any; *|; write data; }%%\n%% write exec;\n";
    },
    rust => sub {
        printf "/// %s\n#[repr(C)] pub struct S$_ { pub id: u32, pub next: *const S%d }\n"
          . "#[no_mangle] pub extern \"C\" fn f$_(s: *mut S$_, n: usize) -> bool { n > $_ }\n", words(9), 1 + rand $_
          for 1 .. $count;
    },
);
($kinds{$kind} // die "input.pl: '$kind' is no kind of input\n")->();
