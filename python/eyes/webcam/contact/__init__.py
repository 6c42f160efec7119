"""Is a face looking into the camera? A classifier on nine measurements, and the study that tests such classifiers."""

from eyes.webcam.contact.classifier import ContactClassifier
from eyes.webcam.contact.columbia import audit, image_labels, list_dataset
from eyes.webcam.contact.enrol import enrol
from eyes.webcam.contact.faces import measure_images, measure_video
from eyes.webcam.contact.features import read_features
from eyes.webcam.contact.protocol import Protocol
from eyes.webcam.contact.study import Study, run_study

__all__ = [
    "ContactClassifier",
    "Protocol",
    "Study",
    "audit",
    "enrol",
    "image_labels",
    "list_dataset",
    "measure_images",
    "measure_video",
    "read_features",
    "run_study",
]
