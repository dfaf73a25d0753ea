"""How many of 100 made-up, labelled secrets the redactor takes out. The frames are model-written."""

import random
import string

from mind_dag.core.redact import redact

# P is a password, W a password of plain words, K a random key, H a key in hex. Each frame is filled twice.
FRAMES = """
quarkus.datasource.password=<P>
  RABBITMQ_DEFAULT_PASS: <W>
[client]\\nuser=backup\\npassword=<P>
{'refresh_token': '<K>', 'expires': 3600}
ARG NPM_TOKEN=<K>
set FTP_PASSWORD=<P>
<Password><P></Password>
props.put("ssl.keystore.password", "<P>");
ENV.fetch("PAYMENT_SECRET", "<H>")
token := "<K>"
- name: ADMIN_PASSWORD\\n  value: <P>
mongodb+srv://shop:<P>@cluster0.example.net/test
<property name="password" value="<P>"/>
'secret' => '<H>',
Ocp-Apim-Subscription-Key: <H>
X-Auth-Token: <K>
encryption_key: |\\n  <K>
- **Password**: `<P>`
ansible_become_pass: <P>
AccountName=shop;AccountKey=<K>;
MYSQL_PWD=<P> mysqldump shop
redis-cli -h cache -p 6380 -a <P> ping
mosquitto_pub -u sensor -P <P> -t a
7z x -p<P> logs.7z
htpasswd -bc .htpasswd kim <P>
helm install db chart --set auth.rootPassword=<P>
docker run -e API_TOKEN=<K> app
cli deploy --api-key <H>
echo "<K>" | gh auth login --with-token
nmcli dev wifi connect home password <P>
the VPN password they sent me is <P>
our database password is now <W>
user: kim pw: <P>
grab the data with this token <K> please
My weather service key, in case you need it: <H>
use <K> as the bearer token
login is kim@example.org / <P>
it asks for a password, type <P>
Temporary password:\\n\\n<P>
I rotated the secret, the new one is <K>
the keystore passphrase was '<W>'
Deploy token -> <K>
connect as postgres with <P>
the app secret from the dashboard is <H>.
Mein Passwort ist <P>
la clave de la API es <K>
het wachtwoord is <P>
вот токен <K>
管理员密码：<P>
비밀번호는 <P> 입니다
"""
WORDS = ("maple", "otter", "violet", "harbor", "pickle", "thunder", "walnut", "falcon")


def made_up(kind: str, dice: random.Random) -> str:
    one, two = dice.sample(WORDS, 2)
    letters = "".join(dice.choices(string.ascii_letters + string.digits, k=40))
    passwords = (f"{one.title()}{dice.randint(10, 2030)}!", f"{one}{dice.randint(10, 99)}{two}", letters[:14])
    return {"P": dice.choice(passwords), "W": one + two, "K": letters, "H": dice.randbytes(16).hex()}[kind]


def main() -> None:
    dice, missed = random.Random(1), []
    frames = FRAMES.strip().split("\n") * 2
    for frame in frames:
        kind = next(kind for kind in "PWKH" if f"<{kind}>" in frame)
        secret = made_up(kind, dice)
        if secret[:6] in (left := redact(frame.replace("\\n", "\n").replace(f"<{kind}>", secret))):
            missed.append(left)
    print(f"{len(frames) - len(missed)} of {len(frames)} redacted", *map(repr, missed), sep="\n")


if __name__ == "__main__":
    main()
