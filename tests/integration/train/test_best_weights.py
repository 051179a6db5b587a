"""The root rank deletes best.h5 only after every rank has loaded it."""

from conftest import BIN, ROOT
from small_pipeline import SIZE_FLAGS


def test_slow_rank_still_finds_the_best_weights(wsdist, tiny_gpt2):
    labeled = ROOT / "examples/hikes/labeled.csv"
    arguments = ["teach", f"--labeled={labeled}", f"--dev={labeled}", f"--annotator={tiny_gpt2}"]
    arguments += SIZE_FLAGS
    slow_rank = ["env", f"LD_PRELOAD={BIN / 'libdelay_open.so'}", "DELAYED_FILE=best.h5"]
    launcher = ["mpirun", "-np", "1", str(wsdist.path), *arguments, ":", "-np", "1", *slow_rank]
    assert "dev loss" in wsdist(*arguments, launcher=launcher).stderr
    assert list(wsdist.cwd.glob("run/store/teach-*/result.h5"))
    assert not list(wsdist.cwd.glob("run/store/teach-*/best.h5"))
