import json

import pytest

from mind_dag.stages.extract.stack import detect_stack


def package(*names: str) -> str:
    return json.dumps({"dependencies": dict.fromkeys(names[:1], "1"), "devDependencies": dict.fromkeys(names[1:], "1")})


@pytest.mark.parametrize(
    ("files", "stack"),
    [
        ({}, []),
        (
            {"package.json": package("next", "react", "typescript", "tailwindcss"), "pnpm-lock.yaml": ""},
            ["typescript", "nextjs", "tailwind", "pnpm"],
        ),
        ({"package.json": package("react", "next-themes")}, ["javascript", "react"]),
        ({"package.json": package("svelte", "@sveltejs/kit")}, ["javascript", "sveltekit"]),
        ({"package.json": "\ufeff" + package("svelte", "vue")}, ["javascript", "svelte", "vue"]),
        (
            {
                "pyproject.toml": '[project]\ndescription = "no flask"\ndependencies = ["FastAPI[all]>=1"]',
                "uv.lock": "",
            },
            ["python", "fastapi", "uv"],
        ),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nDjango = "5"'}, ["python", "django"]),
        ({"requirements.txt": "# django\nflask==3\nfastapi-like\n", "Dockerfile": ""}, ["python", "flask", "docker"]),
        ({"Cargo.toml": '[dependencies]\naxum = "0.8"', "go.mod": "module x"}, ["rust", "go", "axum"]),
        (
            {"vercel.json": "{}", "supabase/config.toml": "", "docker-compose.yaml": ""},
            ["supabase", "docker", "vercel"],
        ),
        ({"Gemfile": "gem 'rails'", "App.csproj": ""}, ["ruby", "csharp", "rails"]),
        ({"backend/go.mod": "", "apps/site/package.json": package("vue")}, ["javascript", "go", "vue"]),
        ({"examples/Cargo.toml": "", "node_modules/x/package.json": "{}", "apps/a/b/go.mod": "", "supabase": ""}, []),
    ],
)
def test_stack(tmp_path, files, stack):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert detect_stack(tmp_path) == stack


@pytest.mark.parametrize(
    "content", [b"", b"{", b"[]", b"\xff\xfe\x00", b'{"dependencies": 3}', b"project = 3", b"[" * 5000]
)
def test_a_broken_manifest_still_shows_its_language(tmp_path, content):
    for name in ("package.json", "pyproject.toml"):
        (tmp_path / name).write_bytes(content)
    assert detect_stack(tmp_path) == ["python", "javascript"]


def test_a_missing_project_has_no_stack(tmp_path):
    assert detect_stack(tmp_path / "gone") == []
