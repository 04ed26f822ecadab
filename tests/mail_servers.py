"""Private instances of Postfix and Sendmail, which know no DNS and deliver only to the tests' mailbox."""

import grp
import os
import pwd
import shutil
import smtplib
import socket
import subprocess
from pathlib import Path

from servers import AS_ROOT, crlf, free_port, is_running, wait_for
from spamlens_milter.installing.sendmail import filter_line

TOOLS = Path(__file__).parent.parent / ".tools"


class MailServer:
    environment = None
    """For commands that call this server's own programs."""

    def connect(self):
        return smtplib.SMTP("127.0.0.1", self.port, "client.test", timeout=60)

    def send(self, raw, to="kim@example.org"):
        with self.connect() as smtp:
            smtp.sendmail("sender@example.net", to, crlf(raw))

    def _stop(self, pid):
        subprocess.run([*AS_ROOT, "sh", "-c", f"kill {pid}"], check=True)
        wait_for(lambda: not is_running(pid))
        subprocess.run([*AS_ROOT, "chown", "-R", str(os.geteuid()), self.folder], check=True)
        shutil.rmtree(self.folder, ignore_errors=True)


class Postfix(MailServer):
    """A Postfix instance in its own folder, chrooted as Debian's is. It knows no DNS and no host but `mailbox`."""

    def __init__(self, folder, mailbox):
        self.folder, self.port, self.queue = folder, free_port(), folder / "queue"
        unpacked = TOOLS / "postfix"
        root = Path("/") if Path("/usr/sbin/postconf").exists() else unpacked
        assert (root / "usr/sbin/postconf").exists(), "Postfix is missing: `make test` installs it"
        owner = "postfix" if root == Path("/") else "daemon"
        self.group = grp.getgrgid(pwd.getpwnam(owner).pw_gid).gr_name
        libraries = root / "usr/lib/postfix"
        self.environment = os.environ | {"PATH": f"{root}/usr/sbin:/usr/bin", "LD_LIBRARY_PATH": str(libraries)}
        (folder / "main.cf").write_text(f"""
compatibility_level = 3.6
queue_directory = {self.queue}
data_directory = {folder}/data
daemon_directory = {libraries}/sbin
shlib_directory = {libraries}
meta_directory = {folder}
import_environment = MAIL_CONFIG LANG=C LD_LIBRARY_PATH={libraries}
mail_owner = {owner}
setgid_group = mail
maillog_file = {folder}/postfix.log
maillog_file_prefixes = {folder}
myhostname = mx.example.org
mydestination =
alias_maps =
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8
relayhost = [127.0.0.1]:{mailbox.port}
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
local_header_rewrite_clients =
in_flow_delay = 0
smtpd_milters = unix:spamlens/milter.sock
milter_default_action = tempfail
""")
        services = [f"127.0.0.1:{self.port} inet n - y - - smtpd", "cleanup unix n - y - 0 cleanup"]
        services += ["qmgr unix n - n 300 1 qmgr", "rewrite unix - - n - - trivial-rewrite", "smtp unix - - n - - smtp"]
        services += [f"{name} unix - - n - 0 bounce" for name in ("bounce", "defer", "trace")]
        services += [f"{name} unix - - n - - {name}" for name in ("proxymap", "anvil", "scache", "error")]
        services += ["retry unix - - n - - error", "postlog unix-dgram n - n - 1 postlogd"]
        (folder / "master.cf").write_text("\n".join(services) + "\n")
        folders = "active bounce corrupt defer deferred flush hold incoming private public trace ../data".split()
        for name in [*folders, "pid", "spamlens"]:
            (self.queue / name).mkdir(parents=True)
        subprocess.run([*AS_ROOT, "chown", owner, *folders], cwd=self.queue, check=True)
        self.milter = f"unix:{self.queue}/spamlens/milter.sock"
        master = ["env", f"LD_LIBRARY_PATH={libraries}", libraries / "sbin/master", "-c", folder, "-w"]
        subprocess.run([*AS_ROOT, *master], check=True, timeout=60)

    def admit(self):
        """Open the milter's socket to Postfix, which an ordinary user's daemon cannot do itself."""
        if AS_ROOT or self.group != "postfix":
            subprocess.run([*AS_ROOT, "chgrp", self.group, self.milter.removeprefix("unix:")], check=True)

    def stop(self):
        self._stop(int(subprocess.check_output([*AS_ROOT, "cat", self.queue / "pid/master.pid"])))


class Sendmail(MailServer):
    """With the filter line that `spamlens setup` writes. It gets its own host name, hosts file and resolver."""

    def __init__(self, folder, mailbox):
        self.folder, self.port, self.milter = folder, free_port(), f"unix:{folder}/milter.sock"
        root = TOOLS / "sendmail"
        assert root.exists(), "Sendmail is missing: `make test` unpacks it"
        (folder / "sendmail.mc").write_text(f"""divert(0)dnl
OSTYPE(`linux')dnl
define(`QUEUE_DIR', `{folder}/queue')dnl
define(`STATUS_FILE', `{folder}/statistics')dnl
define(`confPID_FILE', `{folder}/pid')dnl
define(`ALIAS_FILE', `')dnl
define(`confSERVICE_SWITCH_FILE', `{folder}/service.switch')dnl
define(`confDONT_PROBE_INTERFACES', `True')dnl
define(`confTO_IDENT', `0')dnl
define(`confQUEUE_LA', `1000')define(`confREFUSE_LA', `1000')dnl
define(`SMART_HOST', `relay:[127.0.0.1]')dnl
define(`RELAY_MAILER_ARGS', `TCP $h {mailbox.port}')dnl
FEATURE(`nocanonify')FEATURE(`no_default_msa')FEATURE(`accept_unresolvable_domains')dnl
DAEMON_OPTIONS(`Port={self.port}, Addr=127.0.0.1, Name=MTA')dnl
MAILER(`smtp')dnl
{filter_line(self.milter)}""")
        macros = root / "usr/share/sendmail/cf"
        built = subprocess.check_output(["m4", f"-D_CF_DIR_={macros}/", macros / "m4/cf.m4", folder / "sendmail.mc"])
        (folder / "sendmail.cf").write_bytes(built)
        (folder / "queue").mkdir(0o700)
        (folder / "service.switch").write_text("hosts files\naliases files\n")
        (folder / "hosts").write_text("127.0.0.1 localhost\n127.0.1.1 mx.test.invalid mx\n")
        (folder / "resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:1 attempts:1\n")
        script = "".join(f"mount --bind {folder}/{name} /etc/{name}; " for name in ("hosts", "resolv.conf"))
        script += f"chown root {folder}/queue; hostname mx.test.invalid; "
        # Sendmail refuses a socket below a folder that all may write to, so it gets a /tmp of its own too.
        script += f"mount --bind {folder} /mnt; mount -t tmpfs -o mode=755 tmp /tmp; mkdir {folder}; "
        shutil.copyfile(root / "usr/libexec/sendmail/sendmail", folder / "sendmail").chmod(0o755)
        script += f"mount --bind /mnt {folder}; exec {folder}/sendmail -C {folder}/sendmail.cf -bd"
        subprocess.run([*AS_ROOT, "unshare", "--uts", "--mount", "sh", "-ec", script], check=True, timeout=60)
        wait_for(self._is_listening)

    def admit(self):
        """Sendmail runs as root."""

    def stop(self):
        self._stop(int(subprocess.check_output([*AS_ROOT, "head", "-1", self.folder / "pid"])))

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
