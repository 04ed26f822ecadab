#!/bin/sh
# Install the Debian or Ubuntu packages that are missing for: build, postfix, tests, peers.
# An existing mail server is never replaced or reconfigured.
set -eu

sudo=$([ "$(id -u)" = 0 ] || echo sudo)
updated=

missing() {
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || printf '%s ' "$package"
    done
}

update() {
    [ -n "$updated" ] || $sudo apt-get update -qq
    updated=yes
}

install() {
    wanted=$(missing "$@")
    [ -n "$wanted" ] || return 0
    echo "Installing $wanted"
    update
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends --no-remove $wanted >/dev/null
}

# The first argument names the service, which is neither started now nor at boot.
install_stopped() {
    service=$1
    shift
    if [ ! -e /usr/sbin/policy-rc.d ]; then
        trap '$sudo rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' | $sudo tee /usr/sbin/policy-rc.d >/dev/null
        $sudo chmod +x /usr/sbin/policy-rc.d
    fi
    install "$@"
    $sudo systemctl --quiet disable "$service" 2>/dev/null || true
}

# Into .tools/NAME, with the libraries that it needs. Installing a mail server would remove the one that is here.
unpack() {
    folder=.tools/$1
    shift
    [ -d "$folder" ] || update
    # shellcheck disable=SC2046
    install $(apt-cache depends "$@" | sed -n 's/^ *Depends: \(lib.*\)/\1/p')
    [ ! -d "$folder" ] || return 0
    rm -rf "$folder.new"
    mkdir -p "$folder.new"
    (cd "$folder.new" && apt-get download -qq "$@" && for package in *.deb; do dpkg-deb -x "$package" .; done && rm ./*.deb)
    mv "$folder.new" "$folder"
}

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu: install a C compiler, Python's and libmilter's headers, and Postfix yourself." >&2
    exit 0
fi

for purpose; do
    case $purpose in
    build)
        install gcc libc6-dev libmilter-dev python3-dev python3-venv
        ;;
    postfix)
        # Only where there is no mail server at all. Without a main.cf it does not start.
        if [ ! -e /usr/sbin/sendmail ] && [ ! -e /etc/postfix/main.cf ] && [ -n "$(missing postfix)" ]; then
            echo 'postfix postfix/main_mailer_type select No configuration' | $sudo debconf-set-selections
            install postfix
        fi
        ;;
    tests)
        install systemd git iproute2 m4 spamc
        command -v chromium >/dev/null || command -v chromium-browser >/dev/null || install chromium
        ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || install_stopped postgresql postgresql
        if [ -n "$(missing dovecot-core)" ]; then
            install_stopped dovecot dovecot-imapd dovecot-sieve
        elif [ -n "$(missing dovecot-imapd dovecot-sieve)" ]; then
            echo "One test needs dovecot-imapd and dovecot-sieve. They would change your Dovecot, so that is left to you." >&2
        fi
        [ -x /usr/sbin/postconf ] || unpack postfix postfix
        unpack sendmail sendmail-bin sendmail-cf
        [ -z "$sudo" ] || sudo -v # The mail servers must be started as root.
        ;;
    peers)
        install iproute2
        for package in redis-server rspamd spamd spamass-milter bogofilter; do
            [ -z "$(missing $package)" ] || install_stopped $package $package spamc
        done
        ;;
    esac
done
