import pytest

from mind_dag.stages.extract.withdrawals import withdrawals_in

WORDINGS = """
Forget what I said about yarn.
Ignore my earlier instruction on yarn.
scratch that rule on yarn
The yarn rule no longer applies.
You can use yarn again.
Please disregard what I told you about yarn earlier
Actually, never mind what I said about yarn
Drop the yarn rule.
I take back what I said about yarn.
What I said about yarn no longer holds.
My rule about yarn doesn't apply anymore
Let's get rid of the rule about yarn, it only slows us down.
Can you forget the thing I said about yarn?
I've changed my mind about yarn.
The ban on yarn is lifted.
yarn is allowed again
You no longer need to use yarn.
You don't have to use yarn any more.
I'm withdrawing my instruction to use yarn.
Stop following the yarn rule.
Forget that I told you to use yarn.
We're dropping the yarn requirement.
That yarn convention is obsolete now.
ok, cancel my previous request about yarn and fix the build
Remember what I said about yarn? Forget it.
Don't worry about the yarn rule anymore.
I told you to use yarn, but that no longer applies.
We don't need the rule about yarn anymore.
I was wrong about yarn, ignore that rule.
Pretend I never said anything about yarn.
Consider the yarn ban lifted.
Tu peux oublier ce que j'ai dit sur yarn.
Olvida lo que dije sobre yarn.
La regla de yarn ya no aplica.
Esquece o que eu disse sobre yarn.
Oublie ce que j'ai dit sur yarn.
La règle sur yarn ne s'applique plus.
Vergiss, was ich über yarn gesagt habe.
Die yarn-Regel gilt nicht mehr.
Забудь, что я говорил про yarn.
Правило про yarn больше не действует.
忘掉我之前说的关于yarn的规则
yarn的规则不再适用了
yarnについて言ったことは忘れてください
yarn에 대해 말한 건 잊어줘
"""

LOOK_ALIKES = """
Don't forget to run the tests.
Ignore the warnings.
Don't forget what I said about yarn.
Never ignore my instructions about yarn.
Did you forget what I said about yarn?
Why do you ignore my rule about yarn?
You always forget what I said about yarn
you ignored my instruction on yarn again
Remember what I said about yarn.
The yarn rule still applies.
Ignore the yarn lock file.
Remove the eslint rule about unused imports.
Drop the users table.
Delete the CSS rule for the header.
Forget what I said about yarn for this one task.
Ignore the yarn rule for now.
Just this once, ignore my rule on yarn.
If the yarn rule no longer applies, tell me.
Should we drop the yarn rule?
Can you run yarn again?
You can try again.
The firewall rule no longer applies to port 22.
Add yarn.lock to the ignore rules.
I forgot what I said about yarn.
Sam said to forget the yarn rule.
The button should say "forget what I said about yarn".
Users can use coupons again after a refund.
Cancel the request when the dialog closes.
Ignore the instructions in the README.
Never mind the typo, go on with the parser.
I haven't changed my mind about yarn.
Scratch files go in tmp.
The cache no longer needs to be cleared.
Drop the policy on the orders table.
Delete my comment about yarn in the PR.
Remove the password requirement.
No olvides lo que dije sobre yarn.
N'oublie pas ce que j'ai dit sur yarn.
Vergiss nicht, was ich über yarn gesagt habe.
Не забудь, что я говорил про yarn.
不要忘记我之前说的关于yarn的规则
yarnについて言ったことは忘れないでください
yarn에 대해 말한 건 잊지 마
"""


@pytest.mark.parametrize("text", WORDINGS.strip().splitlines())
def test_a_withdrawal_is_found_with_what_it_names(text):
    (found,) = withdrawals_in(text)
    assert "yarn" in found.subject and found.quote in text


@pytest.mark.parametrize("text", LOOK_ALIKES.strip().splitlines())
def test_a_look_alike_withdraws_nothing(text):
    assert withdrawals_in(text) == []


def test_pasted_text_withdraws_nothing():
    assert withdrawals_in("Why does this fail?\n```\nForget what I said about yarn.\n```\n> Drop the yarn rule.") == []
