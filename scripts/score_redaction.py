"""How many of 100 made-up, labelled secrets the redactor takes out. The frames are model-written."""

import random
import string

from mind_dag.core.redact import redact

# P is a password, W a password of plain words, K a random key, H a key in hex. Each frame is filled twice.
FRAMES = r"""
mail.smtp.password: <P>
GF_SECURITY_ADMIN_PASSWORD=<W>
[registry]\ntoken = "<K>"
{"auth": {"user": "ci", "passwd": "<P>"}}
ENV LICENSE_KEY=<K>
setx DB_PWD <P>
<ClientSecret><K></ClientSecret>
settings.put('proxyPassword', '<P>')
getenv('SIGNING_KEY') ?: '<H>'
let apiToken = "<K>"
- name: BROKER_PASS\n  value: '<P>'
ftp://upload:<P>@files.example.net
<input name="password" value="<P>">
secret_key_base: <H>
Api-Token: <H>
//registry.example.net/:_authToken=<K>
cookie_secret: |-\n  <K>
* password - <P>
bind_password = <W>
Endpoint=sb://bus/;SharedAccessKey=<K>
SSHPASS=<P> sshpass -e ssh box
mysqladmin -uroot -p<P> status
ipmitool -H bmc -U ops -P <P> power on
smbclient //nas/share -U kim%<P>
rabbitmqctl add_user shop <P>
terraform apply -var db_password=<P>
heroku config:set SECRET_KEY=<H>
agent register --token <K>
gpg --batch --passphrase <P> -d a.gpg
curl -u ci:<P> build/api
the password on the staging box should be <P>
I set the admin password to "<W>"
username kim, password <P>
try again with the new key <K>
They mailed me this API key yesterday: <H>
paste <K> as the token
test account: demo / <P>
when prompted for the passphrase enter <P>
DB password\n<P>
the old token expired, here's another: <K>
FYI the sudo password is <W>
Access key => <K>
the router's pwd is <P>
our webhook secret (test mode) is <H>
Das neue Passwort: <P>
mi contraseña es <P>
voici la clé API : <K>
мой пароль <P>
令牌是 <K>
パスワード：<P>
"""
WORDS = ("maple", "otter", "violet", "harbor", "pickle", "thunder", "walnut", "falcon")


def made_up(kind: str, dice: random.Random) -> str:
    one, two = dice.sample(WORDS, 2)
    letters = "".join(dice.choices(string.ascii_letters + string.digits, k=40))
    passwords = (f"{one.title()}{dice.randint(10, 2030)}!", f"{one}{dice.randint(10, 99)}{two}", letters[:14])
    return {"P": dice.choice(passwords), "W": one + two, "K": letters, "H": dice.randbytes(16).hex()}[kind]


def main() -> None:
    dice, missed = random.Random(2), []
    frames = FRAMES.strip().split("\n") * 2
    for frame in frames:
        kind = next(kind for kind in "PWKH" if f"<{kind}>" in frame)
        secret = made_up(kind, dice)
        if secret[:6] in (left := redact(frame.replace("\\n", "\n").replace(f"<{kind}>", secret))):
            missed.append(left)
    print(f"{len(frames) - len(missed)} of {len(frames)} redacted", *map(repr, missed), sep="\n")


if __name__ == "__main__":
    main()
