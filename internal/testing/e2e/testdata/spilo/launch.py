"""Starts Patroni or PgBouncer from the variables that Zalando's operator sets."""

import json
import os
import subprocess

env = os.environ
KEY, CERTIFICATE = "/tmp/server.key", "/tmp/server.crt"
subprocess.run(["openssl", "req", "-nodes", "-x509", "-newkey", "rsa:2048", "-subj", "/CN=spilo", "-keyout", KEY, "-out", CERTIFICATE], check=True, capture_output=True)
os.chmod(KEY, 0o600)


def write(path, text):
    with open(path, "w") as file:
        file.write(text)
    return path


if "CONNECTION_POOLER_MODE" in env:
    users = write("/tmp/users", '"{PGUSER}" "{PGPASSWORD}"\n'.format(**env))
    os.execv("/usr/sbin/pgbouncer", ["pgbouncer", write("/tmp/pgbouncer.ini", f"""
[databases]
* = host={env["PGHOST"]} auth_user={env["PGUSER"]}
[pgbouncer]
listen_addr = *
listen_port = 5432
unix_socket_dir =
pool_mode = {env["CONNECTION_POOLER_MODE"]}
auth_type = md5
auth_file = {users}
auth_query = SELECT * FROM {env["PGSCHEMA"]}.user_lookup($1)
server_login_retry = 5
ignore_startup_parameters = extra_float_digits,options
server_tls_sslmode = require
client_tls_sslmode = require
client_tls_key_file = {KEY}
client_tls_cert_file = {CERTIFICATE}
""")])

given = json.loads(env["SPILO_CONFIGURATION"])
dcs, local = given["bootstrap"].get("dcs", {}), given.get("postgresql", {})
shared = {"archive_mode": "on", "wal_level": "hot_standby", "wal_log_hints": "on", "max_connections": 120, **dcs.get("postgresql", {}).get("parameters", {})}
os.makedirs(env["PGROOT"] + "/pg_log", exist_ok=True)
data = env["PGROOT"] + "/data"
if os.path.exists(data):
    os.chmod(data, 0o700)  # The kubelet opens it to the group.
config = {
    "name": env["HOSTNAME"],
    "scope": env["SCOPE"],
    "kubernetes": {
        "namespace": env["POD_NAMESPACE"], "labels": json.loads(env["KUBERNETES_LABELS"]),
        "scope_label": env["KUBERNETES_SCOPE_LABEL"], "role_label": env["KUBERNETES_ROLE_LABEL"], "leader_label_value": env.get("KUBERNETES_LEADER_LABEL_VALUE", "master"),
        "use_endpoints": not env.get("KUBERNETES_USE_CONFIGMAPS"), "pod_ip": env["POD_IP"], "ports": [{"name": "postgresql", "port": 5432}],
    },
    "restapi": {"listen": "*:8008", "connect_address": env["POD_IP"] + ":8008"},
    "bootstrap": {
        "dcs": {"ttl": 30, "loop_wait": 10, "retry_timeout": 10, **dcs, "postgresql": {"use_pg_rewind": True, "use_slots": True, "parameters": shared}},
        "initdb": [{"encoding": "UTF8"}, {"locale": "en_US.UTF-8"}, "data-checksums", *given["bootstrap"]["initdb"]],
        "post_init": "psql --set=ON_ERROR_STOP=1 --file=/spilo/post_init.sql",
    },
    "postgresql": {
        "listen": "*:5432", "connect_address": env["POD_IP"] + ":5432", "bin_dir": "/usr/lib/postgresql/{PGVERSION}/bin".format(**env), "data_dir": data,
        "pgpass": "/run/postgresql/pgpass", "use_unix_socket": True,
        "authentication": {
            "superuser": {"username": env["PGUSER_SUPERUSER"], "password": env["PGPASSWORD_SUPERUSER"]},
            "replication": {"username": env["PGUSER_STANDBY"], "password": env["PGPASSWORD_STANDBY"]},
        },
        "parameters": {
            "archive_command": "/bin/true", "ssl": "on", "ssl_cert_file": CERTIFICATE, "ssl_key_file": KEY, "shared_buffers": "32MB", "huge_pages": "off",
            "logging_collector": "on", "log_destination": "csvlog", "log_directory": "../pg_log", "log_filename": "postgresql-%u.log",
            "shared_preload_libraries": "pg_stat_statements,pg_auth_mon,set_user,pg_cron,pg_stat_kcache", "bg_mon.history_buckets": 120, **local.get("parameters", {}),
        },
        "pg_hba": local.get("pg_hba") or [
            "local all all trust", "host all all 127.0.0.1/32 md5", "local replication standby trust",
            "hostssl replication standby all md5", "hostnossl all all all reject", "hostssl all all all md5",
        ],
    },
}
os.execvp("patroni", ["patroni", write("/tmp/patroni.yaml", json.dumps(config))])
