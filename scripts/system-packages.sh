#!/bin/sh
# Install the Debian or Ubuntu packages that are missing for: build, postfix, tests.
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
        install systemd
        if [ ! -x /usr/sbin/postconf ] && [ ! -d .tools/postfix ]; then
            # Installing Postfix would remove the mail server that is here, so the tests get an unpacked copy.
            update
            # shellcheck disable=SC2046
            install $(apt-cache depends postfix | sed -n 's/^ *Depends: \(lib.*\)/\1/p')
            mkdir -p .tools
            (cd .tools && apt-get download postfix && dpkg-deb -x postfix_*.deb postfix && rm postfix_*.deb)
        fi
        [ -z "$sudo" ] || sudo -v # Postfix must be started as root.
        ;;
    esac
done
