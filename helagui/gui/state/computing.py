"""Everything of the core's that needs torch.

Write `from helagui.gui.state import computing` at the top of a file. It loads when one of its names
is first used, so use them only inside work given to a `Worker`.
"""

# ruff: noqa: F401

from helagui.core.classify.candidates import candidates
from helagui.core.classify.clusters import TYPICAL, find_clusters
from helagui.core.classify.examples import Examples
from helagui.core.classify.explanation import explain_image
from helagui.core.classify.fixed_scene import growing_scene
from helagui.core.classify.health import examine, judge
from helagui.core.classify.mask_tuning import tune_on_support
from helagui.core.classify.method import Method, own_heads
from helagui.core.classify.name_guesses import guess_with_stand_ins
from helagui.core.classify.pile import Pile, episode_scene
from helagui.core.classify.similarity import find_similar
from helagui.core.classify.words import WordSearch, require_words
from helagui.core.counting import CountedPile, count_afresh, count_scene, each_once, images_to_count
from helagui.core.data.checked_labels import read_checked
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.evaluate import evaluate
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.mask_study import tuned
from helagui.core.evaluation.mask_sweep import try_masks
from helagui.core.evaluation.ranking import Ranking
from helagui.core.export.classifier_file import load_classifier
from helagui.core.export.models import export_classifier, export_encoder
from helagui.core.features.loading import load_encoder
from helagui.core.fitting import predict_project
from helagui.core.improvements import create_run, second_download, what_changed
from helagui.core.improving.episodes import evaluate_improve
from helagui.core.model.devices import available_devices, describe_device, pick_device, why_no_gpu
from helagui.core.training.estimate import seconds_a_step
from helagui.core.training.preparation import check_settings, is_frozen
from helagui.core.training.sizing import sized
