# Settings of spamlens. Every one is optional, and is shown here with its default.
#
# Root and the service user read /etc/spamlens/spamlens.yaml, others ~/.config/spamlens/spamlens.yaml, unless
# --config names a file. Options on the command line win. Relative paths start from this file's folder.
# `systemctl reload spamlens` applies all but the settings with "socket" in their name, which need a restart.

# Where the mail server connects: unix:PATH or inet:PORT@HOST. The milter protocol has no login, so inet:PORT
# listens on loopback alone. By default it is /var/spool/postfix/spamlens/spamlens.sock, which a chrooted Postfix
# can reach; /run/spamlens/spamlens.sock without Postfix; and in the state folder for ordinary users.
# Example: inet:7357@127.0.0.1
#socket:

# The group that may use a Unix socket. By default it is postfix, or else smmsp.
#socket_group:

# Also answer SpamAssassin's spamd protocol here, for spamc, Exim and procmail. Example: inet:783@127.0.0.1
#spamd_socket:

# Accept `spamc -L` there. The protocol has no login, so anyone who can connect can give labels, under any name.
#spamd_tell: false

# Serve /metrics for Prometheus, and /health, over HTTP here. Example: inet:9357@127.0.0.1
#metrics_socket:

# Where spamlens keeps what it stores. For ordinary users the default is ~/.local/state/spamlens.
#state_dir: /var/lib/spamlens

# A PostgreSQL database that several mail servers share, in place of the SQLite file in the state folder.
# Example: postgresql://spamlens:PASSWORD@db.example.org/spamlens
#database_url:

# A model folder that `spamlens train` wrote, in place of the active model. With it set, `retrain` has no
# effect; `spamlens model activate DIR` is the way to build on a model of your own.
#model:

# Scoring processes. By default there is one for each core.
#workers: 2

# From this score on, mail is spam. At 5, flagging one ham costs as much as missing nine spams; each point
# more makes that about 2.7 times as many.
#spam_score: 5

# Text to put in front of the Subject of spam. It breaks DKIM for mail that you forward. Example: "[SPAM]"
#subject_tag: ""

# Spam is tagged and delivered. From this score on it is refused with 550 5.7.1 instead,
# unless postmaster is a recipient. Read the scores in your log before you choose. Example: 10
#reject_score:

# From this score on, spam is stored instead of delivered, for you to release or confirm. It must be below
# reject_score. Mail to postmaster is never held. If a message cannot be stored, its sender gets 451. Example: 7
#quarantine_score:

# Other thresholds for some recipient domains and their subdomains. If a message's recipients differ, the most
# lenient applies. Example: {example.org: {spam_score: 6, quarantine_score: 9, reject_score: off}}
#domains: {}

# Addresses, domains with their subdomains, and client networks. Allowed mail is delivered as ham, and blocked
# mail is treated as the worst spam; allow wins. Example: [ann@example.com, example.net, 192.0.2.0/24]
#allow: []
#block: []

# Anyone can write any From, so an allowed address or domain counts only if authserv_ids verified it. With this
# on, the claim is enough, in From or in the envelope.
#allow_unverified: false

# Keep a copy, for labelling only, of delivered mail that scores within this many points of 5. Example: 2
#copy_margin:

# How long and how much `spamlens quarantine purge` keeps. A full quarantine drops copies and reviewed mail first,
# and never mail that is held and within its days: new spam is deferred instead.
#quarantine_days: 30
#quarantine_max_mib: 2048

# The same for labelled mail, which is stored compressed. The oldest goes first.
#labels_days: 730
#labels_max_mib: 2048

# The SMTP server that takes released mail. It must relay for this machine, as Postfix does for loopback.
#release_via: 127.0.0.1:25

# Where `spamlens learn --hand-in` leaves users' labels. With the service's state folder it is /var/spool/spamlens.
#hand_in_dir:

# Clients whose mail is not scored, as with mail sent after a SASL login. Loopback is not trusted unless you list
# it, because fetchmail and relays deliver strangers' mail from there. Example: [192.0.2.0/24, "2001:db8::/32"]
#trusted_networks: []

# The names under which your OpenDKIM and OpenDMARC write Authentication-Results. Others' headers never count.
# The verifiers must write a header on every message; see docs/scoring.md. Example: [mx.example.org]
#authserv_ids: []

# Seconds for one scan. After that the worker is killed, and the message is scored from headers and plain text,
# for which it has four times as long. Sendmail waits only 10 seconds unless its R timeout is raised.
#deadline_seconds: 1.5

# What becomes of a message that cannot be scored at all: accept (with tests=UNSCANNED) or tempfail (451).
#on_failure: accept

# Messages that may wait for a worker, and the mebibytes of mail that may be held in memory. Beyond either,
# senders get 451 and try again later.
#max_waiting: 200
#max_buffered_mib: 512
