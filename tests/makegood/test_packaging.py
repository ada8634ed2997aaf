import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
NOT_SHIPPED = ("tests", "docs", "docker", "node_modules", "dist")


def test_the_wheel_carries_every_module_template_and_static_file(tmp_path):
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    folders = [f for f in ROOT.glob("[a-z]*") if f.is_dir() and f.name not in NOT_SHIPPED]
    files = [f for folder in folders for f in folder.rglob("*.*") if f.suffix != ".pyc"]
    assert shipped == {str(file.relative_to(ROOT)) for file in files}
