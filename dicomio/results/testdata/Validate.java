import com.pixelmed.dicom.AttributeList;
import com.pixelmed.validate.DicomSRValidator;

/** Runs PixelMed's validator on many reports in one JVM, and ends each verdict with a form feed. */
public class Validate {
    public static void main(String[] paths) throws Exception {
        DicomSRValidator validator = new DicomSRValidator();
        for (String path : paths) {
            AttributeList report = new AttributeList();
            report.read(path);
            System.out.print(validator.validate(report) + "\f");
        }
    }
}
