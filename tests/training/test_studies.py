from csi_sense.pipeline import load_model
from csi_sense.simulation import simulate
from csi_sense_train.evaluation.ablation import HandMade, Trial, mean_recall


def test_hand_made_features_go_through_the_same_calibration():
    def takes(seconds):
        return [
            (name, list(simulate([(name, seconds)], rate_hz=50, bins=64))) for name in ("empty", "walking")
        ]

    trial = Trial("simulated", takes(12), takes(4))
    assert mean_recall(trial, HandMade(load_model(), trial.calibration)) == 1
