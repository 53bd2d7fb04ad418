# Runs in a sandbox that has no Python, with only the modules of Debian's perl-base. See frames.py.
use strict;
use IO::Socket::INET;
use Socket qw(IPPROTO_TCP TCP_NODELAY);
use constant { ALIVE => 0, OPEN => 1, DATA_ => 2, END_ => 3, ACK => 4, RESET => 5 };
$SIG{PIPE} = 'IGNORE';
$| = 1;
binmode $_ for *STDIN, *STDOUT;
my $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ARGV[0]", Listen => 1024, ReuseAddr => 1) or die "$@\n";
my ($count, $input, %streams) = (0, '');

sub emit { print pack 'C N N/a*', $_[0], $_[1], $_[2] // '' }

sub receive {
    sysread STDIN, $input, 1 << 18, length $input or exit;
    alarm 45;
    while (length $input >= 9 && length $input >= (my $end = 9 + unpack 'x5 N', $input)) {
        my ($kind, $number, $data) = unpack 'C N N/a*', substr $input, 0, $end, '';
        my $stream = $streams{$number} or next;
        if ($kind == ACK) { $stream->{credit}++ } else { push @{ $stream->{inbox} }, [$kind, $data] }
    }
}

sub outward {
    my ($number, $stream) = @_;
    my $size = sysread $stream->{peer}, my $data, 1 << 16;
    $stream->{credit}--;
    $stream->{ended} = !$size;
    emit $size ? DATA_ : END_, $number, $data;
}

sub inward {
    my ($number, $stream) = @_;
    my $next = $stream->{inbox}[0];
    return delete $streams{$number} if $next->[0] == RESET;
    if ($next->[0] == END_) { shutdown $stream->{peer}, 1; return shift @{ $stream->{inbox} } }
    my $size = syswrite $stream->{peer}, $next->[1];
    if (!defined $size) { emit RESET, $number; return delete $streams{$number} }
    substr $next->[1], 0, $size, '';
    if (!length $next->[1]) { shift @{ $stream->{inbox} }; emit ACK, $number }
}

alarm 45;
emit ALIVE, 0;
while (1) {
    my ($readable, $writable) = ('', '');
    vec($readable, $_, 1) = 1 for 0, fileno $listener;
    for (values %streams) {
        vec($readable, fileno $_->{peer}, 1) = $_->{credit} > 0 && !$_->{ended};
        vec($writable, fileno $_->{peer}, 1) = @{ $_->{inbox} } > 0;
    }
    select($readable, $writable, undef, undef) > 0 or next;
    while (my ($number, $stream) = each %streams) {
        outward $number, $stream if vec $readable, fileno $stream->{peer}, 1;
        inward $number, $stream if vec $writable, fileno $stream->{peer}, 1;
    }
    receive if vec $readable, 0, 1;
    if (vec($readable, fileno $listener, 1) and my $peer = $listener->accept) {
        $peer->blocking(0);
        setsockopt $peer, IPPROTO_TCP, TCP_NODELAY, 1;
        $streams{ ++$count } = { peer => $peer, credit => 16, inbox => [] };
        emit OPEN, $count;
    }
}
